//! A graph of boards in layers, from left to right. Boards are wide, so a layer takes far less
//! room as a column than as a row.

use serde::Serialize;

/// All sizes are in pixels.
const CELL_WIDTH: usize = 8;
const NODE_HEIGHT: usize = 22;
const GAP: usize = 4;
/// The least room for the edges between two layers.
const MIN_EDGE_WIDTH: usize = 70;
/// The room for the layers' names at the top.
const MARGIN: usize = 28;

pub(crate) struct GraphNode {
    pub(crate) label: String,
    pub(crate) layer: usize,
    pub(crate) is_marked: bool,
}

pub(crate) struct GraphEdge {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) is_marked: bool,
}

#[derive(Serialize)]
pub(crate) struct GraphDrawing {
    width: usize,
    height: usize,
    node_width: usize,
    text_width: usize,
    /// The left side of each layer.
    layers: Vec<usize>,
    nodes: Vec<PlacedNode>,
    /// The other edges, and the marked ones, each as one SVG path.
    plain_edges: String,
    marked_edges: String,
}

#[derive(Serialize)]
struct PlacedNode {
    left: usize,
    top: usize,
    label: String,
    is_marked: bool,
}

impl GraphDrawing {
    /// The nodes come by layer, and their labels are equally long.
    pub(crate) fn new(nodes: &[GraphNode], edges: &[GraphEdge]) -> Self {
        let text_width = CELL_WIDTH * nodes[0].label.len();
        let node_width = text_width + 12;
        let layers: Vec<_> = nodes.chunk_by(|one, other| one.layer == other.layer).collect();
        let tallest = layers.iter().map(|layer| layer.len()).max().unwrap_or(1);
        let height = MARGIN + tallest * (NODE_HEIGHT + GAP);
        // A tall graph gets longer edges, which are less steep and so easier to follow.
        let edge_width = MIN_EDGE_WIDTH.max(height / 6);
        let left_of = |layer: usize| GAP + layer * (node_width + edge_width);
        let mut placed = Vec::new();
        for layer in &layers {
            let first_top = MARGIN + (tallest - layer.len()) * (NODE_HEIGHT + GAP) / 2;
            for (index, node) in layer.iter().enumerate() {
                placed.push(PlacedNode {
                    left: left_of(node.layer),
                    top: first_top + index * (NODE_HEIGHT + GAP),
                    label: node.label.clone(),
                    is_marked: node.is_marked,
                });
            }
        }
        let (mut plain_edges, mut marked_edges) = (String::new(), String::new());
        for edge in edges {
            let path = if edge.is_marked { &mut marked_edges } else { &mut plain_edges };
            *path += &curve(&placed[edge.from], &placed[edge.to], node_width, edge_width);
        }
        Self {
            width: left_of(layers.len() - 1) + node_width + MIN_EDGE_WIDTH / 2,
            height,
            node_width,
            text_width,
            layers: (0..layers.len()).map(left_of).collect(),
            nodes: placed,
            plain_edges,
            marked_edges,
        }
    }
}

/// An edge leaves the right side of a node, and enters the left side of another. That one may lie
/// in the same layer or an earlier one, if a move leads to a board that fewer moves reach too.
fn curve(from: &PlacedNode, to: &PlacedNode, node_width: usize, edge_width: usize) -> String {
    let (from_x, from_y) = (from.left + node_width, from.top + NODE_HEIGHT / 2);
    let (to_x, to_y) = (to.left, to.top + NODE_HEIGHT / 2);
    let (out_x, in_x) = (from_x + edge_width / 2, to_x.saturating_sub(edge_width / 2));
    format!("M{from_x} {from_y}C{out_x} {from_y} {in_x} {to_y} {to_x} {to_y}")
}
