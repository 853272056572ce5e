//! Each format has its reading and writing code together in one folder.
//!
//! The rest of the program sees them only as a `BlockSource` or a `TableWriter`, which the two
//! functions here choose.

#[cfg(feature = "arrow")]
pub(crate) mod arrow;
pub(crate) mod binding;
pub(crate) mod board_column;
pub(crate) mod column_names;
pub(crate) mod csv;
pub(crate) mod field_types;
pub(crate) mod field_value;
pub(crate) mod format;
pub(crate) mod html;
pub(crate) mod input_options;
pub(crate) mod json;
pub(crate) mod layout;
#[cfg(feature = "parquet")]
pub(crate) mod parquet;
pub(crate) mod reading;
pub(crate) mod text;
pub(crate) mod writing;

use std::sync::Arc;

use crate::base::{Error, Result};
use crate::batch::OutputSchema;
use crate::storage::{Input, open_bytes};
use format::Format;
use input_options::InputOptions;
use layout::Layout;
use reading::BlockSource;
use text::output::TextStyle;
use text::prefix::PrefixReader;
use writing::TableWriter;

/// Reads as far as it takes to know the columns. The name and the first bytes determine the format.
///
/// `reference` is the layout of the job's first input with boards, if this input is another one.
pub(crate) fn open_block_source<'a>(
    input: Input<'a>,
    options: &InputOptions,
    reference: Option<&Arc<Layout>>,
) -> Result<Box<dyn BlockSource + 'a>> {
    #[cfg(feature = "arrow")]
    if let Input::Arrow(batches) = input {
        return arrow::batches::ArrowInput::of_stream(batches, "Arrow")?
            .into_block_source(options, reference);
    }
    let opened = open_bytes(input)?;
    let named = options.format.or(Format::named_by(&opened.extensions));
    // 0x15 begins every page header, which distinguishes the magic number from a column named PAR1.
    let is_parquet = named == Some(Format::Parquet)
        || (opened.start.starts_with(b"PAR1") && opened.start.contains(&0x15));
    // Arrow's file form begins with a magic number, and its stream form with a continuation marker.
    let is_arrow = ["arrow", "arrows", "feather"].contains(&&opened.extensions.extension[..])
        || opened.start.starts_with(b"ARROW1\0\0")
        || opened.start.starts_with(&[0xff; 4]);
    #[cfg(feature = "parquet")]
    if is_parquet {
        return parquet::reader::open(opened)?.into_block_source(options, reference);
    } else if is_arrow {
        return arrow::ipc::open(opened, options.raw_files)?.into_block_source(options, reference);
    }
    #[cfg(not(feature = "parquet"))]
    if is_parquet || is_arrow {
        return Err(built_without_parquet());
    }
    let reader = PrefixReader::open(opened, options)?;
    if json::reader::recognises(&reader, named, options) {
        json::reader::open(reader, named, options, reference)
    } else {
        csv::reader::open(reader, named, options, reference)
    }
}

pub(crate) fn table_writer(
    format: Format,
    schema: &OutputSchema,
    style: TextStyle,
) -> Result<Arc<dyn TableWriter>> {
    match format {
        Format::Csv => Ok(Arc::new(csv::writer::CsvWriter::new(schema, b',', style))),
        Format::Tsv => Ok(Arc::new(csv::writer::CsvWriter::new(schema, b'\t', style))),
        Format::Jsonl => Ok(Arc::new(json::writer::JsonWriter::new(schema, style))),
        #[cfg(feature = "parquet")]
        Format::Parquet => Ok(Arc::new(parquet::writer::ParquetWriter::new(schema)?)),
        #[cfg(not(feature = "parquet"))]
        Format::Parquet => Err(built_without_parquet()),
        Format::Html => Err(Error::usage("this table cannot be written as a page")
            .help("write csv, tsv, jsonl or parquet")),
    }
}

#[cfg(not(feature = "parquet"))]
fn built_without_parquet() -> Error {
    Error::usage("this build of flipgame has no Parquet support")
        .help("install it with its default features")
}
