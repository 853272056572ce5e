//! Opens JSON Lines and JSON arrays.

use std::sync::Arc;

use super::array::{ArrayAsLines, begins_as_array};
use super::decoder::JsonParser;
use super::keys::{begins_as_object, detect_keys};
use crate::base::{Location, Result};
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::Layout;
use crate::formats::reading::BlockSource;
use crate::formats::text::blocks::TextBlockSource;
use crate::formats::text::prefix::PrefixReader;

/// `named` is the format that the user or the file's name gives.
pub(crate) fn recognises(
    reader: &PrefixReader,
    named: Option<Format>,
    options: &InputOptions,
) -> bool {
    named == Some(Format::Jsonl)
        || begins_as_array(&reader.prefix, named, options.symbols)
        || (options.format.is_none() && begins_as_object(&reader.prefix))
}

pub(crate) fn open<'a>(
    mut reader: PrefixReader<'a>,
    named: Option<Format>,
    options: &InputOptions,
    reference: Option<&Arc<Layout>>,
) -> Result<Box<dyn BlockSource + 'a>> {
    let is_array = begins_as_array(&reader.prefix, named, options.symbols);
    if is_array {
        reader.convert_with(|bytes| Box::new(ArrayAsLines::new(bytes)));
    }
    let text = reader.sample();
    let layout = detect_keys(reader.prefix_of(&text, options), options, reference.map(Arc::as_ref));
    let found = layout.map(|layout| Some((Arc::new(layout?), JsonParser::default())));
    let mut source = TextBlockSource::new(reader, found, options)?;
    if is_array {
        source.first_location = Location::Row(1);
    }
    Ok(Box::new(source))
}
