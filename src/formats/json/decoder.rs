//! JSON Lines: one object a line. Values other than strings are carried as their source.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::scan;
use super::scan::{Member, field_of, name_of};
use super::template::Template;
use crate::base::{Buffer, Error, Result, quoted};
use crate::batch::{BadRow, Batch, FieldKind, Span};
use crate::formats::binding::{Binding, LateKeys, SlotSource};
use crate::formats::board_column::is_board_name;
use crate::formats::text::blocks::TextParser;
use crate::formats::text::cursor::TextCursor;
use crate::formats::text::lines::{after_line_end, is_blank, last_line_end, line_at};
use crate::game::{Symbols, resembles_board};

#[derive(Clone, Default)]
pub(crate) struct JsonParser {
    members: Vec<Member>,
    /// For each column, its value in the current row.
    values: Vec<Range<usize>>,
    columns: FxHashMap<String, usize>,
    /// Fields that differ from their source text, such as strings with escapes.
    rewritten: Buffer,
    /// Whether a late key has shown that the board column may be the wrong one.
    has_wrong_guess: bool,
    /// The form of a row that has every column, in order. Empty until there has been one.
    template: Template,
}

impl TextParser for JsonParser {
    fn last_row_end(&self, text: &[u8]) -> Option<usize> {
        last_line_end(text)
    }

    fn first_row<'t>(&mut self, text: &'t [u8]) -> (&'t [u8], bool) {
        let (line, _) = line_at(text, 0);
        (line, is_blank(line))
    }

    fn fill(&mut self, cursor: &mut TextCursor, binding: &Binding, batch: &mut Batch) {
        let first = cursor.at;
        self.rewritten.clear();
        let mut template_slots = plain_slots(binding);
        while cursor.has_more_for(batch, first) {
            // The template is tried once in a batch: if a row does not fit, later ones probably
            // will not.
            if let Some(slots) = template_slots.take_if(|_| !self.template.is_empty()) {
                self.read_by_template(cursor, &slots, batch, first);
                continue;
            }
            let (text, position) = (&batch.text[..cursor.end], cursor.position());
            self.members.clear();
            let flat_end = scan::flat_members(text, cursor.at, |member| self.members.push(member))
                .filter(|&end| matches!(text.get(end), None | Some(b'\n' | b'\r')));
            let line =
                cursor.at..flat_end.unwrap_or_else(|| cursor.at + line_at(text, cursor.at).0.len());
            let mut read = cursor.pass(text, after_line_end(text, line.end), 1);
            if flat_end.is_none() {
                if is_blank(&text[line.clone()]) {
                    cursor.empty_rows += 1;
                    continue;
                }
                read = read.and_then(|()| scan::members(text, line, &mut self.members));
            } else if self.template.is_empty() && self.has_every_column(text, binding) {
                self.template = Template::of(text, line.start, &self.members);
            }
            match read.and_then(|()| self.add_row(binding, batch, flat_end.is_some())) {
                Ok(()) => (batch.positions[batch.rows], batch.rows) = (position, batch.rows + 1),
                Err(error) if self.has_wrong_guess => {
                    batch.bad_rows.push(BadRow::ending_job(position, error))
                }
                Err(error) => batch.bad_rows.push(BadRow::new(position, error)),
            }
        }
        batch.text.append(&self.rewritten);
    }
}

impl JsonParser {
    fn has_every_column(&self, text: &[u8], binding: &Binding) -> bool {
        let keys = self.members.iter().map(|(key, _)| &text[key.start + 1..key.end - 1]);
        keys.eq(binding.layout.names.iter().map(String::as_bytes))
    }

    /// Reads rows for as long as they fit the template.
    fn read_by_template(
        &self,
        cursor: &mut TextCursor,
        slots: &[Option<usize>],
        batch: &mut Batch,
        first: usize,
    ) {
        while cursor.has_more_for(batch, first) {
            let (text, spans) = (&batch.text[..cursor.valid_end], &mut batch.spans);
            let store = |column: usize, field| {
                if let Some(slot) = slots[column] {
                    spans[slot * batch.capacity + batch.rows] = field;
                }
            };
            let Some(end) = self.template.read(text, cursor.at, store) else { return };
            batch.positions[batch.rows] = cursor.position();
            batch.rows += 1;
            cursor.at = after_line_end(&batch.text[..cursor.end], end);
            cursor.line += 1;
        }
    }

    #[inline]
    fn add_row(&mut self, binding: &Binding, batch: &mut Batch, is_flat: bool) -> Result<()> {
        let (text, names, base) = (&batch.text[..], &binding.layout.names, batch.text.len());
        let late_start = self.rewritten.len();
        self.values.clear();
        self.values.resize(names.len(), 0..0);
        for index in 0..self.members.len() {
            let (key, value) = self.members[index].clone();
            let is_in_order = names.get(index).is_some_and(|name| {
                name.as_bytes() == &text[key.start + 1..key.end - 1]
                    && (is_flat || !name.contains('\\'))
            });
            let Some(column) = (if is_in_order {
                Some(index)
            } else {
                self.column_of(&text[key], &text[value.clone()], binding, batch.symbols)?
            }) else {
                continue;
            };
            let earlier = std::mem::replace(&mut self.values[column], value);
            if !matches!(&text[earlier], b"" | b"null") {
                return Err(Error::data(format!(
                    "the key {} appears twice",
                    quoted(&names[column])
                ))
                .help("remove one"));
            }
        }
        let late_keys = Span::new(base + late_start, base + self.rewritten.len(), FieldKind::Json);
        for (slot, slot_source) in binding.sources.iter().enumerate() {
            batch.spans[slot * batch.capacity + batch.rows] = match *slot_source {
                SlotSource::Column(column) => {
                    let (mut value, path) =
                        (self.values[column].clone(), &binding.selection.slots[slot].path.steps);
                    if !path.is_empty() {
                        value = scan::find(&text[value.clone()], path).map_or(0..0, |inner| {
                            value.start + inner.start..value.start + inner.end
                        });
                    }
                    let source = &text[value.clone()];
                    let field = match source {
                        [b'"', field @ .., _] if is_flat => (field.into(), FieldKind::Text),
                        _ => field_of(source).map_err(|error| error.in_column(&names[column]))?,
                    };
                    match field {
                        (_, FieldKind::Null) => Span::NULL,
                        (_, FieldKind::Json) => Span::new(value.start, value.end, FieldKind::Json),
                        (Cow::Borrowed(_), kind) => Span::new(value.start + 1, value.end - 1, kind),
                        (Cow::Owned(field), kind) => {
                            self.rewritten.append(&field);
                            Span::new(
                                base + self.rewritten.len() - field.len(),
                                base + self.rewritten.len(),
                                kind,
                            )
                        }
                    }
                }
                SlotSource::LateKeys => late_keys,
                SlotSource::Constant(_) => continue,
            };
        }
        Ok(())
    }

    /// The column of a key that is not in its usual place, or `None` for a key that has no column.
    fn column_of(
        &mut self,
        key: &[u8],
        value: &[u8],
        binding: &Binding,
        symbols: Symbols,
    ) -> Result<Option<usize>> {
        if self.columns.is_empty() {
            self.columns = binding.layout.names.iter().cloned().zip(0..).collect();
        }
        let mut name = name_of(key);
        if let Some(&column) = self.columns.get(&name) {
            return Ok(Some(column));
        }
        let value = String::from_utf8_lossy(value);
        if binding.layout.board.is_guess && is_board_name(&name) && resembles_board(&value, symbols)
        {
            self.has_wrong_guess = true;
            return Err(binding.wrong_guess(&name));
        }
        let is_selected = binding.selection.slots.iter().any(|slot| slot.path.column == name);
        match &binding.selection.late_keys {
            LateKeys::Ignored if !is_selected => {}
            LateKeys::Passed { taken_names } if !is_selected => {
                while taken_names.contains(&name) {
                    name.insert_str(0, "input_");
                }
                // Writing to memory cannot fail.
                let _ = write!(self.rewritten, "{}:{value},", serde_json::Value::from(name));
            }
            _ => {
                let cause = format!(
                    "the key {} is not in the first rows, which set the columns",
                    quoted(name)
                );
                let help = "add it to the first row (null will do), pick the columns with `keep`, \
                            or write JSON Lines";
                return Err(Error::data(cause).help(help));
            }
        }
        Ok(None)
    }
}

/// For each column the slot that takes it, unless some slot needs more than one whole column.
fn plain_slots(binding: &Binding) -> Option<Vec<Option<usize>>> {
    let mut slots = vec![None; binding.layout.names.len()];
    for (slot, source) in binding.sources.iter().enumerate() {
        match *source {
            SlotSource::Column(column) => {
                let is_whole = binding.selection.slots[slot].path.steps.is_empty();
                if !is_whole || slots[column].is_some() {
                    return None;
                }
                slots[column] = Some(slot);
            }
            SlotSource::LateKeys => return None,
            SlotSource::Constant(_) => {}
        }
    }
    Some(slots)
}
