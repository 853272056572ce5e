//! Pages that need no network and no script. Every value reaches one through the escaping template.

mod bars;
mod graph;
mod lines;
mod page;
mod shares;

pub(crate) use bars::{Bars, Height};
pub(crate) use graph::{GraphDrawing, GraphEdge, GraphNode};
pub(crate) use lines::{Axes, Lines, Point};
pub(crate) use page::Page;
pub(crate) use shares::percent;
