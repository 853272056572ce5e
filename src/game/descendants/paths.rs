//! The graph in which each path chooses the gaps of one board.

use std::ops::Range;

use super::gaps::{GapCosts, NEVER};
use crate::base::{Error, Result};
use crate::game::Rules;

/// The most edges, and the most counts of paths, that one board may take. Each is some bytes.
const MAX_ENTRIES: usize = 1 << 24;
/// The most steps that counting may take: a second or two.
const MAX_WORK: usize = 1 << 30;
/// The node where every path ends, and one that leads nowhere.
const END: u32 = 0;
const DEAD_END: u32 = 1;

/// A choice at a cursor: flip `flipped` cells that begin `skip` cells further on, then advance.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) skip: u32,
    pub(super) flipped: u32,
    pub(super) advance: u32,
    pub(super) plies: u32,
    pub(super) target: u32,
}

impl Edge {
    fn gap(flipped: usize, advance: usize, plies: u32, target: u32) -> Self {
        Self { skip: 0, flipped: flipped as u32, advance: advance as u32, plies, target }
    }

    fn keep(advance: usize, target: u32) -> Self {
        Self::gap(0, advance, 0, target)
    }
}

/// The state of a path before one of its choices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PathState {
    pub(super) node: u32,
    pub(super) plies_left: u32,
    pub(super) cursor: u32,
}

impl PathState {
    pub(super) fn after(self, edge: &Edge) -> Self {
        Self {
            node: edge.target,
            plies_left: self.plies_left - edge.plies,
            cursor: self.cursor + edge.advance,
        }
    }
}

/// A node's edges come by their plies, except that the last one flips nothing. They lead to earlier
/// nodes, and the last node is the root.
pub(in crate::game) struct Paths {
    pub(super) edges: Vec<Edge>,
    /// Where each node's edges begin, and where the last ends.
    starts: Vec<u32>,
    /// No path with more plies is counted.
    pub(super) max_plies: usize,
}

/// On a full ring one gap holds the first move, and may cost more or less for it. This is how far
/// the gaps so far are above their least cost: if none of them holds that move, and if one does.
#[derive(Clone, Copy, PartialEq)]
struct Excess {
    unopened: u32,
    opened: u32,
}

impl Excess {
    const NO_GAP: Self = Self { unopened: 0, opened: NEVER };

    /// The plies that a further gap adds at least, and the excess after it.
    fn after_gap(self, len: usize, costs: &GapCosts) -> Option<(u32, Self)> {
        let unopened = self.unopened + costs.of(len, 2);
        let opened =
            (self.opened + costs.of(len, 2)).min(self.unopened + costs.of_ring_opening(len));
        let plies = unopened.min(opened);
        let above = |cost: u32| if cost >= NEVER { NEVER } else { cost - plies };
        (plies < NEVER).then(|| (plies, Self { unopened: above(unopened), opened: above(opened) }))
    }
}

fn check_size(entries: usize, work: usize) -> Result<()> {
    if entries <= MAX_ENTRIES && work <= MAX_WORK {
        return Ok(());
    }
    Err(Error::limit("the board is too long to count the positions below it").help("lower `depth`"))
}

impl Paths {
    /// `runs` are the cells of the runs from left to right, or the one range of a full ring.
    pub(in crate::game) fn new(
        runs: &[Range<usize>],
        is_full_ring: bool,
        rules: &Rules,
        depth: usize,
    ) -> Result<Self> {
        let narrowest = rules.flips()[0].width;
        let cells: usize = runs.iter().map(Range::len).sum();
        let max_plies = depth.min(runs.iter().map(|run| run.len() / narrowest).sum());
        let longest_run = runs.iter().map(Range::len).max().unwrap_or(0);
        let longest_gap = longest_run.min(max_plies * rules.widest());
        check_size(
            cells * (max_plies + 1),
            longest_gap * (cells + 2 * longest_gap * rules.flips().len()),
        )?;

        let costs = GapCosts::up_to(longest_gap, rules);
        let mut paths = Self { edges: Vec::new(), starts: vec![0; 3], max_plies };
        if is_full_ring {
            paths.add_ring(cells, &costs, rules)?;
        } else {
            paths.add_runs(runs, &costs)?;
        }
        Ok(paths)
    }

    fn add_runs(&mut self, runs: &[Range<usize>], costs: &GapCosts) -> Result<()> {
        // The node of the next run's first cell, and that cell.
        let (mut exit, mut exit_cell) = (END, runs.last().map_or(0, |run| run.end));
        for run in runs.iter().rev() {
            let first_node = self.nodes() as u32;
            for cell in run.clone().rev() {
                // The edge from `cell`, if the next open choice is at `next`.
                let to = |next: usize| match run.end.checked_sub(next + 1) {
                    Some(later_cells) => (next - cell, first_node + later_cells as u32),
                    None => (exit_cell - cell, exit),
                };
                for len in 1..=costs.longest().min(run.end - cell) {
                    let sides = usize::from(cell > run.start) + usize::from(cell + len < run.end);
                    // The cell after a gap stays, or else the gap would be a longer one.
                    let (advance, target) = to(cell + len + 1);
                    self.add_edge(Edge::gap(len, advance, costs.of(len, sides), target));
                }
                let (advance, target) = to(cell + 1);
                self.end_node(Edge::keep(advance, target))?;
            }
            (exit, exit_cell) = (self.root(), run.start);
        }
        self.end_node(Edge::keep(exit_cell, exit))
    }

    fn add_ring(&mut self, ring: usize, costs: &GapCosts, rules: &Rules) -> Result<()> {
        let gaps_up_to = |cells: usize| 1..=costs.longest().min(cells);
        // The excess after any gaps is that after the one of them which gains most from opening.
        let mut states = vec![Excess::NO_GAP];
        for (_, state) in gaps_up_to(ring).filter_map(|len| Excess::NO_GAP.after_gap(len, costs)) {
            if !states.contains(&state) {
                states.push(state);
            }
        }
        // The node for some open cells between two that stay.
        let first_node = self.nodes();
        let node = |open_cells: usize, state: Excess| {
            let place =
                states.iter().position(|&known| known == state).expect("all states are listed");
            (first_node + open_cells * states.len() + place) as u32
        };
        for open_cells in 0..ring {
            for &state in &states {
                for len in gaps_up_to(open_cells) {
                    if let Some((plies, next)) = state.after_gap(len, costs) {
                        self.add_edge(Edge::gap(
                            len,
                            len + 1,
                            plies,
                            node(open_cells.saturating_sub(len + 1), next),
                        ));
                    }
                }
                self.end_node(match open_cells {
                    0 if state.opened == NEVER => Edge::keep(0, DEAD_END),
                    0 => Edge::gap(0, 0, state.opened, END),
                    _ => Edge::keep(1, node(open_cells - 1, state)),
                })?;
            }
        }

        // The root: the ring as it is, the ring all flipped, a gap over cell 0, or cell 0 stays.
        self.add_edge(Edge::keep(0, END));
        self.add_edge(Edge::gap(ring, 0, costs.of_whole_ring(ring, rules), END));
        for len in gaps_up_to(ring - 1) {
            let Some((plies, state)) = Excess::NO_GAP.after_gap(len, costs) else { continue };
            let target = node(ring.saturating_sub(len + 2), state);
            for before_zero in 0..len {
                let skip = (ring - before_zero) as u32;
                self.add_edge(Edge {
                    skip,
                    ..Edge::gap(len, len - before_zero + 1, plies, target)
                });
            }
        }
        self.end_node(Edge::keep(1, node(ring - 1, Excess::NO_GAP)))
    }

    fn add_edge(&mut self, edge: Edge) {
        if edge.plies as usize <= self.max_plies {
            self.edges.push(edge);
        }
    }

    fn end_node(&mut self, last: Edge) -> Result<()> {
        let first = self.starts[self.nodes()] as usize;
        self.edges[first..].sort_by_key(|edge| edge.plies);
        self.edges.push(last);
        self.starts.push(self.edges.len() as u32);
        let plies = self.max_plies + 1;
        check_size(self.edges.len().max(self.nodes() * plies), self.edges.len() * plies)
    }

    fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub(super) fn root(&self) -> u32 {
        self.nodes() as u32 - 1
    }

    #[inline]
    pub(super) fn edges_of(&self, node: u32) -> Range<usize> {
        self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize
    }

    /// For each node in turn, how many of its paths have 0, 1, … `max_plies` plies.
    pub(super) fn count<T: Clone>(&self, zero: T, one: T, add: impl Fn(&mut T, &T)) -> Vec<T> {
        let width = self.max_plies + 1;
        let mut counts = vec![zero; self.nodes() * width];
        counts[END as usize] = one;
        for node in 0..self.nodes() {
            let (earlier, own) = counts.split_at_mut(node * width);
            for edge in &self.edges[self.edges_of(node as u32)] {
                let of_target = &earlier[edge.target as usize * width..][..width];
                let sums = own[..width].iter_mut().skip(edge.plies as usize);
                sums.zip(of_target).for_each(|(sum, paths)| add(sum, paths));
            }
        }
        counts
    }

    /// The number of boards at each ply.
    pub(in crate::game) fn boards_by_ply<T: Clone>(
        &self,
        zero: T,
        one: T,
        add: impl Fn(&mut T, &T),
    ) -> Vec<T> {
        self.count(zero, one, add).split_off(self.root() as usize * (self.max_plies + 1))
    }
}
