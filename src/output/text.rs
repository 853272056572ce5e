//! CSV, TSV and JSON Lines: what each type of column looks like, with its quotes and its guard.

use super::FormulaGuard;
use super::numbers::{append_float, append_int};
use super::text_rows::{Piece, RowAssembler};
use crate::base::Buffer;
use crate::base::simd::{find_16, low_bits, window_of};
use crate::batch::{CellKind, Field, Format, Item, Kind, Lists, Span, Text, Values};

#[derive(Debug)]
pub(super) struct TextEncoder {
    pub(super) bytes: Buffer,
    /// The cells that the formula guard has changed.
    pub(super) guarded: u64,
    is_json: bool,
    separator: u8,
    guard: FormulaGuard,
    kinds: Vec<Kind>,
    /// In JSON, what comes before each value: `{"id":`, then `"board":` and so on.
    keys: Vec<String>,
    assembler: RowAssembler,
}

impl TextEncoder {
    pub(super) fn new(fields: &[Field], format: Format, guard: FormulaGuard) -> Self {
        let (is_json, separator) =
            (format == Format::Jsonl, if format == Format::Tsv { b'\t' } else { b',' });
        let key = |(index, field): (usize, &Field)| match field.kind {
            _ if !is_json => String::new(),
            Kind::Members => String::new(),
            _ => format!(
                "{}{}:",
                if index == 0 { "{" } else { "" },
                serde_json::Value::from(&*field.name)
            ),
        };
        Self {
            bytes: Buffer::default(),
            guarded: 0,
            is_json,
            separator,
            guard,
            kinds: fields.iter().map(|field| field.kind).collect(),
            keys: fields.iter().enumerate().map(key).collect(),
            assembler: RowAssembler::new(separator, is_json),
        }
    }

    pub(super) fn header(&mut self, fields: &[Field]) {
        if !self.is_json {
            let name = |field: &Field| {
                Values::Text(Text::of([(&*field.name, CellKind::Text)].into_iter()))
            };
            let kinds = std::mem::replace(&mut self.kinds, vec![Kind::Carried; fields.len()]);
            self.encode(&fields.iter().map(name).collect::<Vec<_>>());
            self.kinds = kinds;
        }
    }

    pub(super) fn encode(&mut self, columns: &[Values]) {
        let rewritten: Vec<_> = columns
            .iter()
            .enumerate()
            .map(|(index, values)| self.rewritten(self.kinds[index], values))
            .collect();
        let (mut pieces, separator) = (Vec::with_capacity(4 * columns.len()), self.separator);
        let mut place_in_row = None;
        for (((values, rewritten), key), &kind) in
            columns.iter().zip(&rewritten).zip(&self.keys).zip(&self.kinds)
        {
            pieces.extend((!key.is_empty()).then_some(Piece::Literal(key.as_bytes())));
            let place_before = place_in_row.take();
            match (rewritten, values) {
                (Some(text), _) => pieces.push(Piece::cells(text, Some(separator))),
                (_, Values::Text(text)) if kind == Kind::Members => {
                    pieces.push(Piece::cells(text, None))
                }
                (_, Values::Text(text)) if self.is_json => {
                    pieces.extend([
                        Piece::Literal(b"\""),
                        Piece::cells(text, Some(b'"')),
                        Piece::Literal(b","),
                    ]);
                }
                (_, Values::Text(text)) => {
                    place_in_row =
                        text.in_row.filter(|place| place.1 == separator).map(|place| place.0);
                    match pieces.last_mut() {
                        // Cells that stand side by side in the input are copied as one.
                        Some(Piece::Cells(cells))
                            if place_in_row.is_some()
                                && place_before.map(|place| place + 1) == place_in_row =>
                        {
                            cells.last = &text.spans
                        }
                        _ => pieces.push(Piece::cells(text, Some(separator))),
                    }
                }
                (_, Values::Ints(numbers)) => pieces.push(Piece::Ints(numbers)),
                (_, Values::Choices(words, places)) => {
                    pieces.push(Piece::Choices(words, self.is_json && kind != Kind::Bool, places))
                }
                (_, Values::Lists(lists)) if self.is_json => pieces.extend([
                    Piece::Literal(b"["),
                    Piece::Boards(lists),
                    Piece::Literal(b","),
                ]),
                (_, Values::Lists(lists)) => pieces.push(Piece::Boards(lists)),
                _ => unreachable!("other columns are rewritten, and text output has no typed ones"),
            }
        }
        self.assembler.write(&pieces, columns[0].rows(), &mut self.bytes);
    }

    /// The cells as they go out, unless the row assembler can take the column as it is.
    fn rewritten(&mut self, kind: Kind, values: &Values) -> Option<Text<'static>> {
        // A row of one empty cell would be a blank line, which readers skip.
        let is_alone = !self.is_json && self.kinds.len() == 1;
        let is_guarded = !self.is_json
            && (kind == Kind::Carried
                || (self.guard == FormulaGuard::All && matches!(kind, Kind::Board | Kind::Boards)));
        let guard = if is_guarded { self.guard } else { FormulaGuard::Off };
        let (rows, null) = (0..values.rows(), if self.is_json { "null" } else { "" });
        let text = match values {
            Values::Text(_) if kind == Kind::Members => return None,
            Values::Text(text) => {
                return (is_alone || !self.is_ready(text, guard))
                    .then(|| self.escaped(text, guard, is_alone));
            }
            Values::Floats(numbers) => Text::build(numbers.iter(), |&number, text| {
                if number.is_nan() {
                    text.append(null.as_bytes())
                } else {
                    append_float(number, text)
                }
                CellKind::Json
            }),
            Values::Lists(lists) if !matches!(lists.item, Item::NextBoard(..)) => {
                self.number_lists(lists)
            }
            Values::Lists(_) if !is_alone && !is_guarded => return None,
            Values::Ints(_) if !is_alone => return None,
            Values::Choices(words, _)
                if !is_alone && words.iter().all(|word| word.len() <= Piece::LONGEST_CHOICE) =>
            {
                return None;
            }
            _ => {
                return Some(self.escaped(
                    &Text::build(rows, |row, text| values.print(row, text)),
                    guard,
                    is_alone,
                ));
            }
        };
        Some(if is_alone { self.escaped(&text, guard, true) } else { text })
    }

    fn number_lists(&self, lists: &Lists) -> Text<'static> {
        let (is_json, gap) = (self.is_json, if self.is_json { b',' } else { b' ' });
        Text::build(lists.boards.iter(), |&board, text| {
            if is_json {
                text.push(b'[');
            }
            lists.for_each_number(
                board,
                #[inline(always)]
                |number| append_int(number, gap, text),
            );
            text.truncate(text.len() - usize::from(lists.moves.counts[board] > 0));
            if is_json {
                text.push(b']');
            }
            CellKind::Json
        })
    }

    /// Whether every cell can go out as it stands; in JSON, between quotes.
    fn is_ready(&self, text: &Text, guard: FormulaGuard) -> bool {
        let (bytes, spans) = (text.bytes.padded(), text.spans.iter());
        let may_concern =
            |any, span: &Span| any | FormulaGuard::may_concern(bytes[span.start as usize]);
        let is_suspect = guard != FormulaGuard::Off && spans.clone().fold(false, may_concern);
        let is_ready = |span: &Span| {
            (span.kind == CellKind::Text || !self.is_json)
                && !self.has_special(&bytes[span.start as usize..], span.len())
        };
        !(is_suspect && spans.clone().any(|span| guard.concerns(span.of(bytes))))
            && (text.is_plain || spans.into_iter().all(is_ready))
    }

    #[inline(always)]
    fn has_special(&self, padded: &[u8], len: usize) -> bool {
        let special = |at: usize| match self.is_json {
            true => find_16(&window_of(&padded[at..]), *b"\"\\", b' '),
            false => find_16(&window_of(&padded[at..]), [b'"', b'\n', b'\r', self.separator], 0),
        };
        (0..len).step_by(16).any(|at| u64::from(special(at)) & low_bits(len - at) != 0)
    }

    fn escaped(&mut self, cells: &Text, guard: FormulaGuard, quotes_empty: bool) -> Text<'static> {
        let (bytes, mut guarded) = (cells.bytes.padded(), 0);
        let text = Text::build(cells.spans.iter(), |span, text| {
            let (cell, padded) = (span.of(bytes), &bytes[span.start as usize..]);
            let has_special = self.has_special(padded, cell.len());
            match span.kind {
                CellKind::Null if self.is_json => text.append(b"null"),
                CellKind::Json if self.is_json => text.append_padded(padded, cell.len()),
                // Writing to memory cannot fail.
                _ if self.is_json && has_special => {
                    _ = serde_json::to_writer(text, &String::from_utf8_lossy(cell))
                }
                kind => {
                    let is_quoted =
                        self.is_json || has_special || (quotes_empty && cell.is_empty());
                    if is_quoted {
                        text.push(b'"');
                    }
                    if kind == CellKind::Text && guard.concerns(cell) {
                        text.push(b'\'');
                        guarded += 1;
                    }
                    if has_special && cell.contains(&b'"') {
                        let (.., written) =
                            csv_core::quote(cell, text.room(2 * cell.len()), b'"', b'"', true);
                        text.advance(written);
                    } else {
                        text.append_padded(padded, cell.len());
                    }
                    if is_quoted {
                        text.push(b'"');
                    }
                }
            }
            CellKind::Json
        });
        self.guarded += guarded;
        text
    }
}
