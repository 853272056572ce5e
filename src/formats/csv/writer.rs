//! Writes CSV and TSV: what each type of column looks like, with its quotes and its guard.

use std::borrow::Cow;
use std::sync::Arc;

use super::guard::FormulaGuard;
use super::move_lines::{MAX_CELLS, MAX_PREFIX, MoveLines};
use super::short_quotes::{ShortQuoting, quote_short_fields};
use crate::base::{Buffer, Error, Result};
use crate::batch::{
    ColumnSchema, ColumnValues, FieldKind, Item, Kind, Lists, OutputSchema, Span, Text,
};
use crate::formats::text::assembly::RowParts;
use crate::formats::text::output::{Literals, TEXT_BLOCK_BYTES, TextOutput, TextStyle, has_any};
use crate::formats::text::short_fields::{PACKED_BYTES, ShortColumn, ShortFields};
use crate::formats::writing::{RowEncoder, Sink, TableWriter};

const LITERALS: Literals = Literals { null: b"", list: (b"", b' ', b"") };
/// Rewritten fields are addressed with 32 bits.
const MAX_REWRITTEN_BYTES: u64 = 3 << 30;

pub(crate) struct CsvWriter {
    column_schemas: Vec<ColumnSchema>,
    separator: u8,
    style: TextStyle,
}

impl CsvWriter {
    pub(crate) fn new(schema: &OutputSchema, separator: u8, style: TextStyle) -> Self {
        Self { column_schemas: schema.fields.clone(), separator, style }
    }

    fn encoder_of(&self, kinds: Vec<Kind>) -> CsvEncoder {
        CsvEncoder {
            output: TextOutput::new(self.style),
            guarded: 0,
            separator: self.separator,
            guard: self.style.guard,
            kinds,
            packs: Vec::new(),
            prefixes: Buffer::default(),
        }
    }
}

impl TableWriter for CsvWriter {
    fn block_bytes(&self) -> usize {
        TEXT_BLOCK_BYTES
    }

    fn encoder(self: Arc<Self>) -> Box<dyn RowEncoder> {
        Box::new(self.encoder_of(self.column_schemas.iter().map(|column| column.kind).collect()))
    }

    fn write_header(&self, sink: &mut Sink) -> Result<()> {
        let mut encoder = self.encoder_of(vec![Kind::Carried; self.column_schemas.len()]);
        if self.style.has_bom {
            encoder.output.open.append("\u{feff}".as_bytes());
        }
        let name = |column: &ColumnSchema| {
            ColumnValues::Text(Text::of([(&*column.name, FieldKind::Text)].into_iter()))
        };
        encoder.encode(&self.column_schemas.iter().map(name).collect::<Vec<_>>())?;
        encoder.seal()?;
        encoder.write_to(sink)
    }
}

struct CsvEncoder {
    output: TextOutput,
    /// The fields that the formula guard has changed.
    guarded: u64,
    separator: u8,
    guard: FormulaGuard,
    kinds: Vec<Kind>,
    /// Each holds some neighbouring short columns. They are kept so that their memory is reused.
    packs: Vec<ShortFields>,
    /// The memory for the fields that the moves of a board share.
    prefixes: Buffer,
}

/// How a column gets into the rows.
enum CsvColumn<'a> {
    AsItIs,
    /// It is the first column of this pack.
    StartsPack(usize),
    JoinsPack,
    Rewritten(Text<'a>),
}

impl RowEncoder for CsvEncoder {
    fn encode(&mut self, columns: &[ColumnValues]) -> Result<()> {
        let prepared = self.prepare(columns)?;
        let end = Some(self.separator);
        let mut parts = RowParts::new(columns[0].rows(), columns.len());
        // The index in the input row of the previous column, if it is copied from there.
        let mut previous_index = None;
        for (values, prepared) in columns.iter().zip(&prepared) {
            let mut input_index = None;
            match (prepared, values) {
                (CsvColumn::StartsPack(pack), _) => parts.short(&self.packs[*pack]),
                (CsvColumn::JoinsPack, _) => {}
                (CsvColumn::Rewritten(text), _) | (CsvColumn::AsItIs, ColumnValues::Text(text)) => {
                    input_index = self.index_in_row(text);
                    // Fields that are adjacent in the input are copied as one.
                    match (previous_index, input_index) {
                        (Some(before), Some(here)) if before + 1 == here => {
                            parts.extend_fields(text)
                        }
                        _ => parts.fields(text, end),
                    }
                }
                (CsvColumn::AsItIs, ColumnValues::Lists(lists)) => parts.boards(lists),
                (CsvColumn::AsItIs, _) => {
                    unreachable!("only text and lists of boards go out as they are")
                }
            }
            previous_index = input_index;
        }
        parts.write(false, self.separator, &mut self.output.open);
        Ok(())
    }

    fn encode_moves(&mut self, of_boards: &[ColumnValues], moves: &Lists) -> Result<bool> {
        let Item::NextBoard(boards, minus) = &moves.item else { return Ok(false) };
        let is_long = boards.spans.iter().any(|span| span.len() > MAX_CELLS);
        if is_long || of_boards.is_empty() || self.guard == FormulaGuard::All {
            return Ok(false);
        }
        let guarded = self.guarded;
        self.prefixes.clear();
        std::mem::swap(&mut self.prefixes, &mut self.output.open);
        let encoded = self.encode(of_boards);
        std::mem::swap(&mut self.prefixes, &mut self.output.open);
        encoded?;
        self.prefixes.pad();

        // A field with a line end inside would hide where its row ends.
        let ends: Vec<_> = memchr::memchr_iter(b'\n', &self.prefixes).collect();
        let starts = [0].into_iter().chain(ends.iter().map(|end| end + 1));
        let are_short = starts.zip(&ends).all(|(start, end)| end - start <= MAX_PREFIX);
        let was_guarded = std::mem::replace(&mut self.guarded, guarded) > guarded;
        if ends.len() != boards.spans.len() || !are_short || was_guarded {
            return Ok(false);
        }
        let (prefixes, separator) = (&self.prefixes, self.separator);
        MoveLines { prefixes, ends: &ends, boards, moves: moves.moves, minus: *minus, separator }
            .write(&mut self.output.open);
        Ok(true)
    }

    fn size(&self) -> usize {
        self.output.open.len()
    }

    fn seal(&mut self) -> Result<()> {
        self.output.seal()
    }

    fn write_to(&mut self, sink: &mut Sink) -> Result<()> {
        sink.guarded += std::mem::take(&mut self.guarded);
        self.output.write_to(sink)
    }

    fn text(&mut self) -> Option<&mut Buffer> {
        Some(&mut self.output.open)
    }
}

impl CsvEncoder {
    /// A row of one empty field would be a blank line, which readers skip, so it needs quotes.
    fn quotes_empty_fields(&self) -> bool {
        self.kinds.len() == 1
    }

    /// A column's index in the input rows, if its fields appear there exactly as they are to be
    /// written.
    fn index_in_row(&self, text: &Text) -> Option<usize> {
        let (input_index, separator) = text.in_row?;
        (separator == self.separator).then_some(input_index)
    }

    fn prepare<'a>(&mut self, columns: &'a [ColumnValues]) -> Result<Vec<CsvColumn<'a>>> {
        let mut prepared = Vec::with_capacity(columns.len());
        let mut used_packs = 0;
        for (index, values) in columns.iter().enumerate() {
            let short = ShortColumn::of(values, b"", b"", self.separator)
                .filter(|_| !self.quotes_empty_fields());
            let Some(short) = short else {
                let rewritten = self.rewritten(self.kinds[index], values)?;
                prepared.push(rewritten.map_or(CsvColumn::AsItIs, CsvColumn::Rewritten));
                continue;
            };
            let follows_pack =
                matches!(prepared.last(), Some(CsvColumn::StartsPack(_) | CsvColumn::JoinsPack));
            if follows_pack && self.packs[used_packs - 1].most + short.most() <= PACKED_BYTES {
                prepared.push(CsvColumn::JoinsPack);
            } else {
                self.packs.resize_with(self.packs.len().max(used_packs + 1), ShortFields::default);
                self.packs[used_packs].reset(values.rows());
                prepared.push(CsvColumn::StartsPack(used_packs));
                used_packs += 1;
            }
            self.packs[used_packs - 1].add_column(&short);
        }
        Ok(prepared)
    }

    /// The fields as they are to be written, unless the column can be copied unchanged.
    fn rewritten<'a>(&mut self, kind: Kind, values: &'a ColumnValues) -> Result<Option<Text<'a>>> {
        let is_alone = self.quotes_empty_fields();
        let holds_boards = matches!(kind, Kind::Board | Kind::Boards | Kind::Words);
        let is_guarded = kind == Kind::Carried || (self.guard == FormulaGuard::All && holds_boards);
        let guard = if is_guarded { self.guard } else { FormulaGuard::Off };
        match values {
            ColumnValues::Text(text) if !is_alone && !needs_guard(text, guard) => {
                if text.is_plain {
                    return Ok(None);
                }
                if self.index_in_row(text).is_some() {
                    return Ok(Some(as_in_row(text)));
                }
                match quote_short_fields(text, self.separator) {
                    ShortQuoting::NoneNeeded => return Ok(None),
                    ShortQuoting::Quoted(quoted) => return Ok(Some(quoted)),
                    ShortQuoting::DoesNotApply => {}
                }
                if !text.spans.iter().any(|span| self.needs_quotes(text.bytes.padded(), span)) {
                    return Ok(None);
                }
                return Ok(Some(
                    self.with_own_quotes(text).unwrap_or_else(|| self.escaped(text, guard)),
                ));
            }
            ColumnValues::Text(text) => return Ok(Some(self.escaped(text, guard))),
            ColumnValues::Lists(Lists { moves, boards, item: Item::NextBoard(..) })
                if !is_guarded
                    && (!is_alone || boards.iter().all(|&board| moves.counts()[board] > 0)) =>
            {
                return Ok(None);
            }
            ColumnValues::Lists(_) if values.size_bound() > MAX_REWRITTEN_BYTES => {
                return Err(Error::limit(
                    "one field would take more than 3 GiB, which is too much to rewrite",
                )
                .help(
                    "lower `max_row_bytes` to set such rows aside, or pass `formula_guard=auto`",
                ));
            }
            ColumnValues::Choices(words, indices) if !is_alone => {
                return Ok(Some(
                    self.escaped(&Text::of_choices(words), guard).take_choices(indices),
                ));
            }
            _ => {}
        }
        Ok(Some(match LITERALS.numbers(values) {
            Some(numbers) if !is_alone => numbers,
            Some(numbers) => self.escaped(&numbers, guard),
            None => self.escaped(
                &Text::build(0..values.rows(), |row, text| values.print(row, text)),
                guard,
            ),
        }))
    }

    #[inline(always)]
    fn needs_quotes(&self, padded: &[u8], span: &Span) -> bool {
        has_any(&padded[span.start as usize..], span.len(), [b'"', b'\n', b'\r', self.separator], 0)
    }

    /// Extends each field over the quotes that it has in the input, if that gives every field the
    /// right quotes.
    fn with_own_quotes<'a>(&self, text: &'a Text) -> Option<Text<'a>> {
        let (bytes, mut spans) = (text.bytes.padded(), text.spans.to_vec());
        for span in spans.iter_mut().filter(|span| self.needs_quotes(bytes, span)) {
            let (start, end) = (span.start as usize, span.end as usize);
            let is_quoted = start > 0
                && end < text.bytes.len()
                && bytes[start - 1] == b'"'
                && bytes[end] == b'"';
            if !is_quoted || has_any(&bytes[start..], span.len(), [b'"'], 0) {
                return None;
            }
            *span = Span::new(start - 1, end + 1, span.kind);
        }
        Some(Text {
            bytes: Cow::Borrowed(&text.bytes),
            spans: spans.into(),
            is_plain: false,
            in_row: None,
        })
    }

    fn escaped(&mut self, fields: &Text, guard: FormulaGuard) -> Text<'static> {
        let (bytes, mut guarded) = (fields.bytes.padded(), 0);
        let escaped = Text::build(fields.spans.iter(), |span, text| {
            let field = span.of(bytes);
            let is_quoted =
                self.needs_quotes(bytes, span) || (field.is_empty() && self.quotes_empty_fields());
            if is_quoted {
                text.push(b'"');
            }
            if span.kind == FieldKind::Text && guard.concerns(field) {
                text.push(b'\'');
                guarded += 1;
            }
            if is_quoted && has_any(&bytes[span.start as usize..], field.len(), [b'"'], 0) {
                let (_, _, written) =
                    csv_core::quote(field, text.spare(2 * field.len()), b'"', b'\\', true);
                text.advance(written);
            } else {
                text.append_padded(&bytes[span.start as usize..], field.len());
            }
            if is_quoted {
                text.push(b'"');
            }
            FieldKind::Json
        });
        self.guarded += guarded;
        escaped
    }
}

/// The fields of a verbatim column with their quotes. Only a quoted one has a quote after it.
fn as_in_row<'a>(text: &'a Text) -> Text<'a> {
    let bytes = text.bytes.padded();
    let with_quotes = |span: &Span| {
        let quotes = u32::from(bytes[span.end as usize] == b'"');
        Span { start: span.start - quotes, end: span.end + quotes, ..*span }
    };
    let spans = text.spans.iter().map(with_quotes).collect();
    Text { bytes: Cow::Borrowed(&text.bytes), spans, ..*text }
}

fn needs_guard(text: &Text, guard: FormulaGuard) -> bool {
    let (bytes, spans) = (text.bytes.padded(), &text.spans);
    // This test has no branch, and is enough for nearly every column.
    let may_concern =
        |any, span: &Span| any | FormulaGuard::may_concern(bytes[span.start as usize]);
    guard != FormulaGuard::Off
        && spans.iter().fold(false, may_concern)
        && spans.iter().any(|span| guard.concerns(span.of(bytes)))
}
