//! The *descendants* of a board: all boards that can arise from it, each with the fewest moves that
//! lead to it.
//!
//! Such a board is the first one with some *gaps* cut into its runs. A move looks only at the cells
//! right beside it, so each gap takes its own number of moves, whatever happens elsewhere. Choosing
//! the gaps from left to right is then a walk through a small graph, and counting that graph's
//! paths gives the number of boards, or the board with a given number, without a set of seen
//! boards. So each thread of `expand` can begin in the middle of one input board.

mod counts;
mod gaps;
mod paths;
mod suffix_table;
mod walk;

pub(crate) use counts::Descendants;
pub(in crate::game) use paths::Paths;
pub(crate) use walk::BoardWalk;
