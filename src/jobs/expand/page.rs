//! The graph below one board, as a page.

use rustc_hash::FxHashMap;

use crate::base::{Error, Result, grouped};
use crate::batch::{Batch, Boards, Rows, Task};
use crate::formats::html::Page;
use crate::formats::html::{GraphDrawing, GraphEdge, GraphNode};
use crate::game::{Below, BoardWalk, Needs};
use crate::jobs::positions::Positions;
use crate::pipeline::job::Job;
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::plan::request::PlanRequest;
use crate::pipeline::reading::Reading;
use crate::pipeline::step::{Counting, Tally};
use crate::storage::Source;

const MAX_POSITIONS: u64 = 500;
/// A wider board could not be read in a picture.
const MAX_CELLS: usize = 200;

/// The number of boards in the input, and the first of them.
#[derive(Default)]
struct FirstBoard {
    count: u64,
    cells: Option<Vec<u8>>,
}

impl Tally for FirstBoard {
    fn merge(&mut self, part: Self) {
        self.count += part.count;
        self.cells = self.cells.take().or(part.cells);
    }
}

pub(crate) fn write_graph(
    job: &Job,
    sources: Vec<Source>,
    outputs: &mut Outputs,
    request: PlanRequest,
    depth: usize,
) -> Result<()> {
    let symbols = request.input.symbols;
    let note = |rows: &Rows, first: &mut FirstBoard| {
        let batch = rows.boards.batch;
        let cells = (batch.rows > 0).then(|| batch.fields(Batch::BOARD).field(0).to_vec());
        first.merge(FirstBoard { count: batch.rows as u64, cells });
    };
    let reading =
        Reading::plan(job, outputs, sources, PlanRequest { needs: Needs::OUTCOME, ..request })?;
    let FirstBoard { count, cells } = reading.run(job, outputs, Counting(&note))?;
    let Some(cells) = cells.filter(|_| count == 1) else {
        let cause = format!("the page draws one board, but the input has {}", grouped(count));
        return Err(Error::usage(cause).help("pick one with `where`, or write a table"));
    };
    let too_large = || {
        Error::limit(format!(
            "the page draws up to {MAX_POSITIONS} positions of up to {MAX_CELLS} cells"
        ))
        .help("pass `depth`, or write a table")
    };
    if cells.len() > MAX_CELLS {
        return Err(too_large());
    }
    let below = Below::new(&cells, symbols, &job.engine.variant, depth)?;
    let total = below.total();
    if total > MAX_POSITIONS {
        return Err(too_large());
    }

    let (mut walk, mut plies) = (BoardWalk::new(below, &cells, symbols.plus), Vec::new());
    let mut positions = Positions::new(&job.engine, symbols, Task::default());
    positions.clear();
    while (plies.len() as u64) < total {
        let count = positions.push_from(&mut walk, total, 0);
        plies.resize(plies.len() + count, walk.ply as usize);
    }
    positions.finish(Some(Needs::WINNING_MOVES))?;
    let page = page_of(positions.boards(), &plies, depth);
    outputs.main.write_text(page.render(page.rows.len()).as_bytes())
}

fn page_of(Boards { batch, found, .. }: Boards, plies: &[usize], depth: usize) -> Page {
    let boards = batch.fields(Batch::BOARD);
    let numbers: FxHashMap<_, _> = (0..batch.rows).map(|row| (boards.field(row), row)).collect();
    let (mut nodes, mut edges) = (Vec::new(), Vec::new());
    for (from, &layer) in plies.iter().enumerate() {
        let label = String::from_utf8_lossy(boards.field(from)).into();
        nodes.push(GraphNode { label, layer, is_marked: found.values[from] == 0 });
        for step in found.moves.list(from).into_iter().filter(|_| layer < depth) {
            let mut next = boards.field(from).to_vec();
            step.flip(&mut next, batch.masks.longest_board, batch.symbols.minus);
            edges.push(GraphEdge {
                from,
                to: numbers[&next[..]],
                is_marked: found.winning_moves.contains(from, step),
            });
        }
    }
    let mut rows = Vec::new();
    for layer in nodes.chunk_by(|one, other| one.layer == other.layer) {
        let losing = layer.iter().filter(|node| node.is_marked).count();
        rows.push([layer[0].layer, layer.len(), losing].map(grouped).into());
    }
    Page {
        title: "flipgame graph",
        introduction: format!(
            "Rules {}. Each layer holds the boards that are first reached after that many moves.",
            found.engine.variant
        ),
        cards: vec![
            ("positions", grouped(nodes.len())),
            ("moves", grouped(edges.len())),
            ("the first player", if nodes[0].is_marked { "loses" } else { "wins" }.into()),
        ],
        graph: Some(GraphDrawing::new(&nodes, &edges)),
        table_title: "Positions by ply".into(),
        heads: ["ply", "positions", "losing"].map(String::from).into(),
        rows,
        ..Page::default()
    }
}
