//! Draws the descendants of one board as a page.

use rustc_hash::FxHashMap;

use crate::base::{Error, Result, counted, grouped};
use crate::batch::{Batch, Boards, Rows, Task};
use crate::formats::html::Page;
use crate::formats::html::{GraphDrawing, GraphEdge, GraphNode};
use crate::game::{BoardWalk, Descendants, Needs, Variant};
use crate::jobs::positions::Positions;
use crate::pipeline::job::Job;
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::parallel::aggregate::Aggregate;
use crate::pipeline::plan::request::PlanRequest;
use crate::pipeline::scan::Scan;
use crate::pipeline::step::CountingStep;
use crate::storage::Source;

const DEFAULT_MAX_POSITIONS: u64 = 500;
/// `max_positions` cannot go higher for a page, which would take too long to draw.
const MAX_DRAWN_POSITIONS: u64 = 10_000;
/// A wider board could not be read in a picture.
const MAX_CELLS: usize = 200;

/// The number of boards in the input, and the first of them.
#[derive(Default)]
struct FirstBoard {
    count: u64,
    cells: Option<Vec<u8>>,
}

impl Aggregate for FirstBoard {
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
    max_positions: Option<u64>,
) -> Result<()> {
    let symbols = request.input.symbols;
    let note = |rows: &Rows, first: &mut FirstBoard| {
        let batch = rows.boards.batch;
        let cells = (batch.rows > 0).then(|| batch.fields(Batch::BOARD).field(0).to_vec());
        first.merge(FirstBoard { count: batch.rows as u64, cells });
    };
    let scan = Scan::plan(
        job,
        outputs,
        sources,
        PlanRequest { needs: Needs::OUTCOME | Needs::ALL_LATER_BOARDS, ..request },
    )?;
    let FirstBoard { count, cells } = scan.run(job, outputs, CountingStep(&note))?;
    let Some(cells) = cells.filter(|_| count == 1) else {
        let cause = format!("the page draws one board, but the input has {}", grouped(count));
        return Err(Error::usage(cause).help("pick one with `where`, or write a table"));
    };
    if cells.len() > MAX_CELLS {
        return Err(Error::limit(format!("the page draws boards of up to {MAX_CELLS} cells"))
            .help("write a table"));
    }
    let descendants = Descendants::new(&cells, symbols, &job.engine.variant, depth)?;
    let total = descendants.total();
    check_size(total, max_positions)?;

    let mut walk = BoardWalk::new(descendants.into(), &cells, symbols.plus);
    let mut positions = Positions::new(&job.engine, symbols, Task::default());
    let mut graph = Graph::default();
    while (graph.nodes.len() as u64) < total {
        positions.clear();
        positions.push_from(&mut walk, total, 0);
        positions.finish(Some(Needs::WINNING_MOVES))?;
        graph.add(positions.boards(), walk.ply as usize, depth);
    }
    let page = page_of(&graph, &job.engine.variant);
    outputs.main.write_text(page.render(page.rows.len()).as_bytes())
}

fn check_size(positions: u64, max_positions: Option<u64>) -> Result<()> {
    let limit = max_positions.unwrap_or(DEFAULT_MAX_POSITIONS).min(MAX_DRAWN_POSITIONS);
    if positions <= limit {
        return Ok(());
    }
    let cause =
        format!("the page draws up to {}, but the board has more", counted(limit, "position"));
    let error = Error::limit(cause).help("pass `depth`, or write a table");
    if positions <= MAX_DRAWN_POSITIONS {
        return Err(error.or_help(&format!("pass `max_positions={positions}`")));
    }
    Err(error)
}

#[derive(Default)]
struct Graph {
    nodes: Vec<GraphNode>,
    moves: Vec<GraphMove>,
}

/// An edge whose target may not have a number yet.
struct GraphMove {
    from: usize,
    next_board: Vec<u8>,
    is_winning: bool,
}

impl Graph {
    /// Adds some positions of one ply, with their moves unless that ply is the last.
    fn add(&mut self, Boards { batch, evaluator, .. }: Boards, ply: usize, depth: usize) {
        let boards = batch.fields(Batch::BOARD);
        for row in 0..batch.rows {
            let (from, board) = (self.nodes.len(), boards.field(row));
            let label = String::from_utf8_lossy(board).into();
            self.nodes.push(GraphNode { label, layer: ply, is_marked: evaluator.values[row] == 0 });
            if ply == depth {
                continue;
            }
            for step in evaluator.moves.list(row) {
                let mut next_board = board.to_vec();
                step.flip(&mut next_board, board.len(), batch.symbols.minus);
                let is_winning = evaluator.winning_moves.contains(row, step);
                self.moves.push(GraphMove { from, next_board, is_winning });
            }
        }
    }

    fn edges(&self) -> Vec<GraphEdge> {
        let labels = self.nodes.iter().map(|node| node.label.as_bytes());
        let numbers: FxHashMap<_, _> = labels.zip(0..).collect();
        let edge = |step: &GraphMove| GraphEdge {
            from: step.from,
            to: numbers[&step.next_board[..]],
            is_marked: step.is_winning,
        };
        self.moves.iter().map(edge).collect()
    }
}

fn page_of(graph: &Graph, variant: &Variant) -> Page {
    let (nodes, edges) = (&graph.nodes, graph.edges());
    let mut rows = Vec::new();
    for layer in nodes.chunk_by(|one, other| one.layer == other.layer) {
        let losing = layer.iter().filter(|node| node.is_marked).count();
        rows.push([layer[0].layer, layer.len(), losing].map(grouped).into());
    }
    Page {
        title: "flipgame graph",
        introduction: format!(
            "Rules {variant}. Each column holds the boards that are first reached after that many moves."
        ),
        cards: vec![
            ("positions", grouped(nodes.len())),
            ("moves", grouped(edges.len())),
            ("the first player", if nodes[0].is_marked { "loses" } else { "wins" }.into()),
        ],
        graph: Some(GraphDrawing::new(nodes, &edges)),
        table_title: "Positions by ply".into(),
        heads: ["ply", "positions", "losing"].map(String::from).into(),
        rows,
        ..Page::default()
    }
}
