//! A graph of boards in layers, from the top down.

use serde::Serialize;

/// All sizes are in pixels.
const CELL_WIDTH: usize = 8;
const NODE_HEIGHT: usize = 22;
const LAYER_DISTANCE: usize = 84;
const GAP: usize = 10;
/// The room for the layers' names on the left.
const MARGIN: usize = 52;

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
    /// The top of each layer.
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
        let widest = layers.iter().map(|layer| layer.len()).max().unwrap_or(1);
        let top_of = |layer: usize| GAP + layer * LAYER_DISTANCE;
        let mut placed = Vec::new();
        for layer in &layers {
            let indent = MARGIN + (widest - layer.len()) * (node_width + GAP) / 2;
            for (place, node) in layer.iter().enumerate() {
                let left = indent + place * (node_width + GAP);
                placed.push(PlacedNode {
                    left,
                    top: top_of(node.layer),
                    label: node.label.clone(),
                    is_marked: node.is_marked,
                });
            }
        }
        let (mut plain_edges, mut marked_edges) = (String::new(), String::new());
        for edge in edges {
            let path = if edge.is_marked { &mut marked_edges } else { &mut plain_edges };
            *path += &curve(&placed[edge.from], &placed[edge.to], node_width);
        }
        Self {
            width: MARGIN + widest * (node_width + GAP),
            height: top_of(layers.len() - 1) + NODE_HEIGHT + 3 * GAP,
            node_width,
            text_width,
            layers: (0..layers.len()).map(top_of).collect(),
            nodes: placed,
            plain_edges,
            marked_edges,
        }
    }
}

/// An edge leaves the bottom of a node, and enters the top of another. That one may lie in the same
/// layer or above, if a move leads to a board that fewer moves reach too.
fn curve(from: &PlacedNode, to: &PlacedNode, node_width: usize) -> String {
    let (from_x, to_x) = (from.left + node_width / 2, to.left + node_width / 2);
    let (from_y, to_y) = (from.top + NODE_HEIGHT, to.top);
    let bend = (LAYER_DISTANCE - NODE_HEIGHT) / 2;
    format!(
        "M{from_x} {from_y}C{from_x} {} {to_x} {} {to_x} {to_y}",
        from_y + bend,
        to_y.saturating_sub(bend)
    )
}
