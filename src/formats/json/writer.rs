//! Writes JSON Lines: one object for each row.

use std::sync::Arc;

use crate::base::{Buffer, Result};
use crate::batch::{ColumnValues, FieldKind, Item, Kind, Lists, OutputSchema, Span, Text};
use crate::formats::text::assembly::RowParts;
use crate::formats::text::output::{Literals, TEXT_BLOCK_BYTES, TextOutput, TextStyle, has_any};
use crate::formats::text::short_fields::{PACKED_BYTES, ShortColumn, ShortFields};
use crate::formats::writing::{RowEncoder, Sink, TableWriter};

const LITERALS: Literals = Literals { null: b"null", list: (b"[", b',', b"]") };

pub(crate) struct JsonWriter {
    kinds: Vec<Kind>,
    /// What comes before each value, in pieces: `{"id":`, then `"board":` and so on.
    keys: Vec<Vec<ShortFields>>,
    quote: ShortFields,
    comma: ShortFields,
    bracket: ShortFields,
    style: TextStyle,
}

impl JsonWriter {
    pub(crate) fn new(schema: &OutputSchema, style: TextStyle) -> Self {
        let mut keys = Vec::new();
        for (index, column) in schema.fields.iter().enumerate() {
            let opening = if index == 0 { "{" } else { "" };
            let key = match column.kind {
                Kind::Members => String::new(),
                _ => format!("{opening}{}:", serde_json::Value::from(&*column.name)),
            };
            keys.push(key.as_bytes().chunks(PACKED_BYTES).map(ShortFields::constant).collect());
        }
        let [quote, comma, bracket] = b"\",[".map(|mark| ShortFields::constant(&[mark]));
        let kinds = schema.fields.iter().map(|column| column.kind).collect();
        Self { kinds, keys, quote, comma, bracket, style }
    }
}

impl TableWriter for JsonWriter {
    fn block_bytes(&self) -> usize {
        TEXT_BLOCK_BYTES
    }

    fn encoder(self: Arc<Self>) -> Box<dyn RowEncoder> {
        let packs = self.kinds.iter().map(|_| ShortFields::default()).collect();
        Box::new(JsonEncoder { output: TextOutput::new(self.style), table: self, packs })
    }

    /// There is no header, but a compressed file needs a member even without rows.
    fn write_header(&self, sink: &mut Sink) -> Result<()> {
        sink.write_text(b"", self.style.compression)
    }
}

struct JsonEncoder {
    table: Arc<JsonWriter>,
    output: TextOutput,
    /// For each column, the memory for its values while they are short.
    packs: Vec<ShortFields>,
}

/// How a column gets into the rows.
enum JsonColumn {
    AsItIs,
    Packed,
    Rewritten(Box<Text<'static>>),
}

impl RowEncoder for JsonEncoder {
    fn encode(&mut self, columns: &[ColumnValues]) -> Result<()> {
        let JsonWriter { kinds, keys, quote, comma, bracket, .. } = &*self.table;
        let mut prepared = Vec::with_capacity(columns.len());
        for ((values, &kind), pack) in columns.iter().zip(kinds).zip(&mut self.packs) {
            prepared.push(prepare(kind, values, pack));
        }
        let mut parts = RowParts::new(columns[0].rows(), columns.len());
        for (index, values) in columns.iter().enumerate() {
            keys[index].iter().for_each(|piece| parts.short(piece));
            match (&prepared[index], values) {
                (JsonColumn::Packed, _) => parts.short(&self.packs[index]),
                (JsonColumn::Rewritten(text), _) => parts.fields(text, Some(b',')),
                (JsonColumn::AsItIs, ColumnValues::Text(text)) if kinds[index] == Kind::Members => {
                    parts.fields(text, None)
                }
                (JsonColumn::AsItIs, ColumnValues::Text(text)) => {
                    parts.short(quote);
                    parts.fields(text, Some(b'"'));
                    parts.short(comma);
                }
                (JsonColumn::AsItIs, ColumnValues::Lists(lists)) => {
                    parts.short(bracket);
                    parts.boards(lists);
                    parts.short(comma);
                }
                (JsonColumn::AsItIs, _) => {
                    unreachable!("only text and lists of boards go out as they are")
                }
            }
        }
        parts.write(true, b',', &mut self.output.open);
        Ok(())
    }

    fn size(&self) -> usize {
        self.output.open.len()
    }

    fn seal(&mut self) -> Result<()> {
        self.output.seal()
    }

    fn write_to(&mut self, sink: &mut Sink) -> Result<()> {
        self.output.write_to(sink)
    }

    fn text(&mut self) -> Option<&mut Buffer> {
        Some(&mut self.output.open)
    }
}

fn prepare(kind: Kind, values: &ColumnValues, pack: &mut ShortFields) -> JsonColumn {
    let quote: &[u8] = if kind == Kind::Bool { b"" } else { b"\"" };
    if let Some(short) = ShortColumn::of(values, quote, LITERALS.null, b',') {
        pack.reset(values.rows());
        pack.add_column(&short);
        return JsonColumn::Packed;
    }
    let rewritten = match values {
        ColumnValues::Text(text) if kind == Kind::Words => as_arrays(text),
        ColumnValues::Text(text) if kind == Kind::Members || are_plain_strings(text) => {
            return JsonColumn::AsItIs;
        }
        ColumnValues::Lists(Lists { item: Item::NextBoard(..), .. }) => return JsonColumn::AsItIs,
        ColumnValues::Text(text) => escaped(text),
        ColumnValues::Choices(words, indices) => {
            escaped(&Text::of_choices(words)).take_choices(indices)
        }
        _ => LITERALS.numbers(values).expect("text output has no typed columns"),
    };
    JsonColumn::Rewritten(rewritten.into())
}

/// The items are our own words, which need no escapes.
fn as_arrays(lists: &Text) -> Text<'static> {
    Text::build(0..lists.spans.len(), |row, text| {
        text.push(b'[');
        for (place, item) in lists.items(row).enumerate() {
            text.append(if place == 0 { b"\"" } else { b",\"" });
            text.append(item);
            text.push(b'"');
        }
        text.push(b']');
        FieldKind::Json
    })
}

#[inline(always)]
fn needs_escapes(padded: &[u8], span: &Span) -> bool {
    has_any(&padded[span.start as usize..], span.len(), *b"\"\\", b' ')
}

/// Whether every field can be written between quotes without escapes.
fn are_plain_strings(text: &Text) -> bool {
    text.spans.iter().all(|span| span.kind == FieldKind::Text)
        && (text.is_plain
            || !text.spans.iter().any(|span| needs_escapes(text.bytes.padded(), span)))
}

fn escaped(fields: &Text) -> Text<'static> {
    let bytes = fields.bytes.padded();
    Text::build(fields.spans.iter(), |span, text| {
        let padded = &bytes[span.start as usize..];
        match span.kind {
            FieldKind::Null => text.append(LITERALS.null),
            FieldKind::Json => text.append_padded(padded, span.len()),
            FieldKind::Text if needs_escapes(bytes, span) => {
                let string = String::from_utf8_lossy(span.of(bytes));
                serde_json::to_writer(text, &string).expect("writing to memory cannot fail");
            }
            FieldKind::Text => {
                text.push(b'"');
                text.append_padded(padded, span.len());
                text.push(b'"');
            }
        }
        FieldKind::Json
    })
}
