//! CSV, TSV and JSON Lines: what each type of column looks like, with its quotes and its guard.

use super::FormulaGuard;
use super::numbers::{append_float, append_int};
use super::short_cells::{PACKED_BYTES, ShortCells, are_below_100, word};
use super::text_rows::RowPlan;
use crate::base::Buffer;
use crate::base::simd::{find_16, low_bits, window_of};
use crate::batch::{CellKind, Field, Format, Item, Kind, Lists, NULL, Span, Text, Values};

/// How a column gets into the rows.
enum Prepared {
    AsItIs,
    /// With the place of its short cells, unless an earlier column has brought them in.
    Packed(Option<usize>),
    Rewritten(Box<Text<'static>>),
}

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
    keys: Vec<Vec<ShortCells>>,
    /// A quote, a comma and an opening bracket.
    marks: [ShortCells; 3],
    shorts: Vec<ShortCells>,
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
            keys: fields
                .iter()
                .enumerate()
                .map(key)
                .map(|key| key.as_bytes().chunks(PACKED_BYTES).map(ShortCells::constant).collect())
                .collect(),
            marks: b"\",[".map(|mark| ShortCells::constant(&[mark])),
            shorts: Vec::new(),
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

    /// Packs a column into the short cells at `open` or, if they are full, into the next.
    fn pack(
        &mut self,
        kind: Kind,
        values: &Values,
        open: Option<usize>,
        used: &mut usize,
    ) -> Option<usize> {
        let (end, quote): (_, &[u8]) =
            ([self.separator], if self.is_json && kind != Kind::Bool { b"\"" } else { b"" });
        let null: &[u8] = if self.is_json { b"null" } else { b"" };
        let most = match values {
            _ if self.kinds.len() == 1 => return None,
            Values::Ints(numbers) if are_below_100(numbers) => 3,
            Values::Choices(words, _) => {
                words.iter().map(|word| word.len() + 2 * quote.len()).fold(null.len(), usize::max)
                    + 1
            }
            _ => return None,
        };
        if most > 7 {
            return None;
        }
        let place = open
            .filter(|&open| !self.is_json && self.shorts[open].most + most <= PACKED_BYTES)
            .unwrap_or_else(|| {
                self.shorts.resize_with(self.shorts.len().max(*used + 1), ShortCells::default);
                self.shorts[*used].reset(values.rows());
                *used += 1;
                *used - 1
            });
        match values {
            Values::Choices(words, places) => {
                let words = words.iter().map(|text| word(&[quote, text.as_bytes(), quote, &end]));
                self.shorts[place]
                    .add_words(&words.chain([word(&[null, &end])]).collect::<Vec<_>>(), places);
            }
            Values::Ints(numbers) => self.shorts[place].add_numbers(numbers, self.separator),
            _ => {}
        }
        Some(place)
    }

    pub(super) fn encode(&mut self, columns: &[Values]) {
        let (mut open, mut used, mut prepared) = (None, 0, Vec::with_capacity(columns.len()));
        for (index, values) in columns.iter().enumerate() {
            let before = open;
            open = self.pack(self.kinds[index], values, open, &mut used);
            prepared.push(match open {
                Some(place) => Prepared::Packed((before != open).then_some(place)),
                None => self
                    .rewritten(self.kinds[index], values)
                    .map_or(Prepared::AsItIs, |text| Prepared::Rewritten(text.into())),
            });
        }
        let (separator, [quote, comma, bracket]) = (self.separator, &self.marks);
        let (mut plan, mut place_in_row) = (RowPlan::new(columns[0].rows(), columns.len()), None);
        for (((values, prepared), key), &kind) in
            columns.iter().zip(&prepared).zip(&self.keys).zip(&self.kinds)
        {
            key.iter().for_each(|part| plan.short(part));
            let place_before = place_in_row.take();
            match (prepared, values) {
                (Prepared::Packed(place), _) => {
                    place.iter().for_each(|&place| plan.short(&self.shorts[place]))
                }
                (Prepared::Rewritten(text), _) => plan.cells(text, Some(separator)),
                (_, Values::Text(text)) if kind == Kind::Members => plan.cells(text, None),
                (_, Values::Text(text)) if self.is_json => {
                    plan.short(quote);
                    plan.cells(text, Some(b'"'));
                    plan.short(comma);
                }
                (_, Values::Text(text)) => {
                    // Cells that stand side by side in the input are copied as one.
                    place_in_row =
                        text.in_row.filter(|place| place.1 == separator).map(|place| place.0);
                    match place_before.zip(place_in_row) {
                        Some((before, here)) if before + 1 == here => plan.extend_cells(text),
                        _ => plan.cells(text, Some(separator)),
                    }
                }
                (_, Values::Lists(lists)) if self.is_json => {
                    plan.short(bracket);
                    plan.boards(lists);
                    plan.short(comma);
                }
                (_, Values::Lists(lists)) => plan.boards(lists),
                _ => unreachable!("other columns are rewritten, and text output has no typed ones"),
            }
        }
        plan.write(self.is_json, separator, &mut self.bytes);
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
            Values::Ints(numbers) => Text::build(numbers.iter(), |&number, text| {
                if number == NULL {
                    text.append(null.as_bytes())
                } else {
                    append_int(number, text)
                }
                CellKind::Json
            }),
            Values::Choices(words, places) if !is_alone => {
                return Some(
                    self.escaped(&Text::of_choices(words), guard, false).take_choices(places),
                );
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
                |number| {
                    append_int(number, text);
                    text.push(gap);
                },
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
