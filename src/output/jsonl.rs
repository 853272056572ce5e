//! JSON Lines. Every value is written with a comma behind it; the row's last becomes its end.

use super::{Carried, Plan, RowSink};
use crate::buffer::Buffer;
use crate::columns::Sink;
use crate::game::{Cells, Step};
use crate::record::{CellKind, Row};

#[derive(Debug)]
pub(crate) struct Jsonl {
    pub(super) bytes: Buffer,
    carried: Vec<Carried>,
    /// What comes before each value: `{"id":`, then `"board":` and so on.
    keys: Vec<Vec<u8>>,
    next: usize,
}

impl Jsonl {
    pub(super) fn new(plan: &Plan) -> Self {
        let key = |(index, name)| {
            format!("{}{}:", if index == 0 { "{" } else { "" }, serde_json::Value::from(name))
        };
        let keys = plan.names().enumerate().map(key).map(String::into_bytes).collect();
        Self { bytes: Buffer::default(), carried: plan.carried.clone(), keys, next: 0 }
    }

    fn key(&mut self) -> &mut Buffer {
        self.bytes.append(&self.keys[self.next]);
        self.next += 1;
        &mut self.bytes
    }

    fn source(&mut self, json: &[u8]) {
        self.key().append(json);
        self.bytes.push(b',');
    }

    fn string_board(&mut self, cells: Cells, step: Option<Step>) {
        self.bytes.push(b'"');
        self.bytes.append_board(cells, step);
        self.bytes.append(b"\",");
    }

    fn list<T>(&mut self, items: impl Iterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        self.key().push(b'[');
        let start = self.bytes.len();
        items.for_each(|item| write(self, item));
        self.bytes.close_list(start, b']');
        self.bytes.push(b',');
    }
}

impl RowSink for Jsonl {
    fn carry(&mut self, row: &Row) {
        for index in 0..self.carried.len() {
            let Carried { column, is_board, .. } = self.carried[index];
            if is_board {
                self.board(row.board, None);
                continue;
            }
            match row.spans[column].kind {
                CellKind::Null => self.null(),
                CellKind::Json => self.source(row.cell(column)),
                CellKind::Text => {
                    // Writing to memory cannot fail.
                    let _ = serde_json::to_writer(
                        self.key(),
                        &String::from_utf8_lossy(row.cell(column)),
                    );
                    self.bytes.push(b',');
                }
            }
        }
    }

    fn end_row(&mut self) {
        self.bytes.close_list(0, b'}');
        self.bytes.push(b'\n');
        self.next = 0;
    }

    fn size(&self) -> usize {
        self.bytes.len()
    }
}

impl Sink for Jsonl {
    fn null(&mut self) {
        self.source(b"null");
    }

    fn int(&mut self, value: u64) {
        self.key().append_int(value, b',');
    }

    fn float(&mut self, value: f64) {
        self.key().append_float(value, b',');
    }

    fn boolean(&mut self, value: bool) {
        self.source(if value { b"true" } else { b"false" });
    }

    fn word(&mut self, word: &[u8]) {
        self.key().push(b'"');
        self.bytes.append(word);
        self.bytes.append(b"\",");
    }

    fn board(&mut self, cells: Cells, step: Option<Step>) {
        self.key();
        self.string_board(cells, step);
    }

    fn ints(&mut self, values: impl Iterator<Item = u64>) {
        self.list(values, |this, value| this.bytes.append_int(value, b','));
    }

    fn boards(&mut self, cells: Cells, steps: impl Iterator<Item = Step>) {
        self.list(steps, |this, step| this.string_board(cells, Some(step)));
    }
}
