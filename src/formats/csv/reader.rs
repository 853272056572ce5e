//! Opens CSV and TSV.

use std::sync::Arc;

use super::decoder::CsvParser;
use super::layout::{detect, shares_header};
use super::separator::samples;
use crate::base::Result;
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::{Layout, Syntax};
use crate::formats::reading::BlockSource;
use crate::formats::text::blocks::TextBlockSource;
use crate::formats::text::prefix::PrefixReader;

/// `named` is the format that the user or the file's name gives.
pub(crate) fn open<'a>(
    mut reader: PrefixReader<'a>,
    named: Option<Format>,
    options: &InputOptions,
    reference: Option<&Arc<Layout>>,
) -> Result<Box<dyn BlockSource + 'a>> {
    let layout = match reference {
        Some(reference) if shares_header(&reader.prefix, reference) => Ok(Some(reference.clone())),
        _ => find_layout(&mut reader, named, options, reference.map(Arc::as_ref))
            .map(|found| found.map(Arc::new)),
    };
    let with_parser = |layout: Arc<Layout>| {
        let Syntax::Delimited { dialect, width, .. } = layout.syntax else { return None };
        let parser = CsvParser::new(dialect, width, layout.board.column);
        Some((layout, parser))
    };
    let found = layout.map(|layout| layout.and_then(with_parser));
    Ok(Box::new(TextBlockSource::new(reader, found, options)?))
}

/// Makes the prefix longer until it holds enough rows to find the layout.
fn find_layout(
    reader: &mut PrefixReader,
    named: Option<Format>,
    options: &InputOptions,
    reference: Option<&Layout>,
) -> Result<Option<Layout>> {
    let mut options = options.clone();
    if options.format == Some(Format::Tsv) {
        options.delimiter.get_or_insert(b'\t');
    }
    loop {
        let text = reader.sample();
        let samples =
            samples(reader.prefix_of(&text, &options), named == Some(Format::Tsv), &options);
        if samples.iter().any(|sample| sample.is_sufficient) || !reader.grow() {
            return detect(samples, reference);
        }
    }
}
