//! Opens CSV and TSV.

use std::sync::Arc;

use super::decoder::CsvParser;
use super::layout::{detect, shares_header};
use super::separator::samples;
use crate::base::Result;
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::{Layout, Syntax};
use crate::formats::reading::TableReader;
use crate::formats::text::head::HeadReader;
use crate::formats::text::reader::TextReader;

/// `named` is the format that the user or the file's name gives.
pub(crate) fn open<'a>(
    mut head: HeadReader<'a>,
    named: Option<Format>,
    options: &InputOptions,
    leader: Option<&Arc<Layout>>,
) -> Result<Box<dyn TableReader + 'a>> {
    let layout = match leader {
        Some(leader) if shares_header(&head.head, leader) => Ok(Some(leader.clone())),
        _ => find_layout(&mut head, named, options, leader.map(Arc::as_ref))
            .map(|found| found.map(Arc::new)),
    };
    let with_parser = |layout: Arc<Layout>| {
        let Syntax::Delimited { dialect, width, .. } = layout.syntax else { return None };
        let parser = CsvParser::new(dialect, width, layout.board.column);
        Some((layout, parser))
    };
    let found = layout.map(|layout| layout.and_then(with_parser));
    Ok(Box::new(TextReader::new(head, found, options)?))
}

/// Makes the head longer until it holds enough rows to go by.
fn find_layout(
    head: &mut HeadReader,
    named: Option<Format>,
    options: &InputOptions,
    leader: Option<&Layout>,
) -> Result<Option<Layout>> {
    let mut options = options.clone();
    if options.format == Some(Format::Tsv) {
        options.delimiter.get_or_insert(b'\t');
    }
    loop {
        let text = head.sample();
        let samples = samples(head.head_of(&text, &options), named == Some(Format::Tsv), &options);
        if samples.iter().any(|sample| sample.is_sufficient) || !head.grow() {
            return detect(samples, leader);
        }
    }
}
