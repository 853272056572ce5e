//! A page: headline numbers, charts and a table.

use serde::Serialize;
use tinytemplate::TinyTemplate;

use super::bars::Bars;
use super::graph::GraphDrawing;
use super::lines::Lines;
use crate::base::{counted, printable};

#[derive(Default, Serialize)]
pub(crate) struct Page {
    pub(crate) title: &'static str,
    pub(crate) introduction: String,
    pub(crate) cards: Vec<(&'static str, String)>,
    pub(crate) bars: Vec<Bars>,
    pub(crate) lines: Vec<Lines>,
    pub(crate) graph: Option<GraphDrawing>,
    pub(crate) table_title: String,
    pub(crate) heads: Vec<String>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Page {
    /// A longer table makes a browser slow. The page says how many groups it leaves out.
    pub(crate) const MAX_ROWS: usize = 5000;

    /// `groups` counts the table's rows, shown or not.
    pub(crate) fn render(&self, groups: usize) -> String {
        let style = [
            include_str!("page.css"),
            if self.lines.is_empty() { "" } else { include_str!("lines.css") },
            if self.graph.is_none() { "" } else { include_str!("graph.css") },
        ]
        .concat();
        let left_out = (groups > self.rows.len())
            .then(|| counted((groups - self.rows.len()) as u64, "more group"));
        let mut templates = TinyTemplate::new();
        templates.set_default_formatter(&|value, page| match value.as_str() {
            Some(text) => {
                tinytemplate::escape(&printable(text), page);
                Ok(())
            }
            None => tinytemplate::format(value, page),
        });
        let context = serde_json::json!({ "page": self, "style": style, "left_out": left_out });
        let page = templates
            .add_template("page", include_str!("page.html"))
            .and_then(|()| templates.render("page", &context));
        page.expect("the template fits the page")
    }
}
