//! CSV, TSV and JSON Lines: what each type of column looks like, with its quotes and its guard.

use std::cell::RefCell;
use std::io;

use super::guard::FormulaGuard;
use super::rows::RowParts;
use super::short_cells::{PACKED_BYTES, ShortCells, are_below_100, word};
use crate::base::simd::{find_16, low_bits, window_of};
use crate::base::{Buffer, Error, Result, append_float, append_int};
use crate::batch::{CellKind, ColumnValues, Field, Format, Item, Kind, Lists, NULL, Span, Text};

/// Rewritten cells are addressed with 32 bits.
const MAX_REWRITTEN_BYTES: u64 = 3 << 30;

/// How a column gets into the rows.
enum Prepared {
    AsItIs,
    /// The column is packed into `shorts`. Only the first column of each entry there holds its
    /// index.
    Packed(Option<usize>),
    Rewritten(Box<Text<'static>>),
}

#[derive(Debug)]
pub(in crate::output) struct TextEncoder {
    pub(in crate::output) bytes: Buffer,
    /// The cells that the formula guard has changed.
    pub(in crate::output) guarded: u64,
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
    pub(in crate::output) fn new(fields: &[Field], format: Format, guard: FormulaGuard) -> Self {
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

    /// An encoder that holds the header row. JSON Lines has none.
    pub(in crate::output) fn header(
        fields: &[Field],
        format: Format,
        guard: FormulaGuard,
    ) -> Result<Self> {
        let as_text: Vec<_> =
            fields.iter().map(|field| Field::new(&field.name, Kind::Carried)).collect();
        let mut encoder = Self::new(&as_text, format, guard);
        if !encoder.is_json {
            let name = |field: &Field| {
                ColumnValues::Text(Text::of([(&*field.name, CellKind::Text)].into_iter()))
            };
            encoder.encode(&fields.iter().map(name).collect::<Vec<_>>())?;
        }
        Ok(encoder)
    }

    /// Packs a column into the short cells at `open` or, if they are full, into the next.
    fn pack(
        &mut self,
        kind: Kind,
        values: &ColumnValues,
        open: Option<usize>,
        used: &mut usize,
    ) -> Option<usize> {
        let (end, quote): (_, &[u8]) =
            ([self.separator], if self.is_json && kind != Kind::Bool { b"\"" } else { b"" });
        let null: &[u8] = if self.is_json { b"null" } else { b"" };
        let most = match values {
            _ if self.kinds.len() == 1 => return None,
            ColumnValues::Ints(numbers) if are_below_100(numbers) => 3,
            ColumnValues::Choices(words, _) => {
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
            ColumnValues::Choices(words, places) => {
                let words = words.iter().map(|text| word(&[quote, text.as_bytes(), quote, &end]));
                self.shorts[place]
                    .add_words(&words.chain([word(&[null, &end])]).collect::<Vec<_>>(), places);
            }
            ColumnValues::Ints(numbers) => self.shorts[place].add_numbers(numbers, self.separator),
            _ => {}
        }
        Some(place)
    }

    pub(in crate::output) fn encode(&mut self, columns: &[ColumnValues]) -> Result<()> {
        let (mut open, mut used, mut prepared) = (None, 0, Vec::with_capacity(columns.len()));
        for (index, values) in columns.iter().enumerate() {
            let before = open;
            open = self.pack(self.kinds[index], values, open, &mut used);
            prepared.push(match open {
                Some(place) => Prepared::Packed((before != open).then_some(place)),
                None => self
                    .rewritten(self.kinds[index], values)?
                    .map_or(Prepared::AsItIs, |text| Prepared::Rewritten(text.into())),
            });
        }
        let (separator, [quote, comma, bracket]) = (self.separator, &self.marks);
        let (mut parts, mut place_in_row) = (RowParts::new(columns[0].rows(), columns.len()), None);
        for (((values, prepared), key), &kind) in
            columns.iter().zip(&prepared).zip(&self.keys).zip(&self.kinds)
        {
            key.iter().for_each(|part| parts.short(part));
            let place_before = place_in_row.take();
            match (prepared, values) {
                (Prepared::Packed(place), _) => {
                    place.iter().for_each(|&place| parts.short(&self.shorts[place]))
                }
                (Prepared::Rewritten(text), _) => parts.cells(text, Some(separator)),
                (_, ColumnValues::Text(text)) if kind == Kind::Members => parts.cells(text, None),
                (_, ColumnValues::Text(text)) if self.is_json => {
                    parts.short(quote);
                    parts.cells(text, Some(b'"'));
                    parts.short(comma);
                }
                (_, ColumnValues::Text(text)) => {
                    // Cells that stand side by side in the input are copied as one.
                    place_in_row =
                        text.in_row.filter(|place| place.1 == separator).map(|place| place.0);
                    match place_before.zip(place_in_row) {
                        Some((before, here)) if before + 1 == here => parts.extend_cells(text),
                        _ => parts.cells(text, Some(separator)),
                    }
                }
                (_, ColumnValues::Lists(lists)) if self.is_json => {
                    parts.short(bracket);
                    parts.boards(lists);
                    parts.short(comma);
                }
                (_, ColumnValues::Lists(lists)) => parts.boards(lists),
                _ => unreachable!("other columns are rewritten, and text output has no typed ones"),
            }
        }
        parts.write(self.is_json, separator, &mut self.bytes);
        Ok(())
    }

    /// The cells as they go out, unless the row assembler can take the column as it is.
    fn rewritten(&mut self, kind: Kind, values: &ColumnValues) -> Result<Option<Text<'static>>> {
        // A row of one empty cell would be a blank line, which readers skip, so it needs quotes.
        let is_alone = !self.is_json && self.kinds.len() == 1;
        let holds_boards = matches!(kind, Kind::Board | Kind::Boards);
        let is_guarded = !self.is_json
            && (kind == Kind::Carried || (self.guard == FormulaGuard::All && holds_boards));
        let guard = if is_guarded { self.guard } else { FormulaGuard::Off };
        let null: &[u8] = if self.is_json { b"null" } else { b"" };
        let text = match values {
            ColumnValues::Text(_) if kind == Kind::Members => return Ok(None),
            ColumnValues::Text(text) => {
                let needs_rewriting = is_alone || !self.is_ready(text, guard);
                return Ok(needs_rewriting.then(|| self.escaped(text, guard, is_alone)));
            }
            ColumnValues::Lists(Lists { moves, boards, item: Item::NextBoard(..) })
                if !is_guarded
                    && (!is_alone || boards.iter().all(|&board| moves.counts[board] > 0)) =>
            {
                return Ok(None);
            }
            ColumnValues::Lists(_) if values.size_bound() > MAX_REWRITTEN_BYTES => {
                return Err(Error::limit(
                    "one cell would take more than 3 GiB, which is too much to rewrite",
                )
                .help(
                    "lower `max_row_bytes` to set such rows aside, or pass `formula_guard=auto`",
                ));
            }
            ColumnValues::Lists(lists) if !matches!(lists.item, Item::NextBoard(..)) => {
                self.number_lists(lists)
            }
            ColumnValues::Floats(numbers) => Text::build(numbers.iter(), |&number, text| {
                if number.is_nan() {
                    text.append(null)
                } else {
                    append_float(number, text)
                }
                CellKind::Json
            }),
            ColumnValues::Ints(numbers) => Text::build(numbers.iter(), |&number, text| {
                if number == NULL {
                    text.append(null)
                } else {
                    append_int(number, text)
                }
                CellKind::Json
            }),
            ColumnValues::Choices(words, places) if !is_alone => {
                return Ok(Some(
                    self.escaped(&Text::of_choices(words), guard, false).take_choices(places),
                ));
            }
            _ => {
                let printed = Text::build(0..values.rows(), |row, text| values.print(row, text));
                return Ok(Some(self.escaped(&printed, guard, is_alone)));
            }
        };
        Ok(Some(if is_alone { self.escaped(&text, guard, true) } else { text }))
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
        let is_ready = |span: &Span| !self.has_special(&bytes[span.start as usize..], span.len());
        !(is_suspect && spans.clone().any(|span| guard.concerns(span.of(bytes))))
            && (!self.is_json || spans.clone().all(|span| span.kind == CellKind::Text))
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
        let mut quoter = None;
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
                kind if has_special && cell.contains(&b'"') => {
                    let is_guarded = kind == CellKind::Text && guard.concerns(cell);
                    guarded += u64::from(is_guarded);
                    let cell = if is_guarded { &[b"'", cell].concat() } else { cell };
                    quoter.get_or_insert_with(CellQuoter::new).append(cell, text);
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
                    text.append_padded(padded, cell.len());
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

/// Writes a cell that holds quotes of its own, through the `csv` crate.
struct CellQuoter(csv::Writer<Written>);

/// The writer lends its output only by shared reference.
#[derive(Default)]
struct Written(RefCell<Vec<u8>>);

impl io::Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl CellQuoter {
    fn new() -> Self {
        Self(csv::Writer::from_writer(Written::default()))
    }

    fn append(&mut self, cell: &[u8], text: &mut Buffer) {
        // Writing to memory cannot fail.
        let _ = self.0.write_record([cell]);
        let _ = self.0.flush();
        let mut record = self.0.get_ref().0.borrow_mut();
        text.append(record.strip_suffix(b"\n").unwrap_or(&record));
        record.clear();
    }
}
