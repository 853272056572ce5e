//! Opens JSON Lines and JSON arrays.

use std::sync::Arc;

use super::array::{ArrayAsLines, begins_as_array};
use super::decoder::JsonParser;
use super::keys::{begins_as_object, detect_keys};
use crate::base::{Place, Result};
use crate::formats::format::Format;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::Layout;
use crate::formats::reading::TableReader;
use crate::formats::text::head::HeadReader;
use crate::formats::text::reader::TextReader;

/// `named` is the format that the user or the file's name gives.
pub(crate) fn recognises(head: &HeadReader, named: Option<Format>, options: &InputOptions) -> bool {
    named == Some(Format::Jsonl)
        || begins_as_array(&head.head, named, options.symbols)
        || (options.format.is_none() && begins_as_object(&head.head))
}

pub(crate) fn open<'a>(
    mut head: HeadReader<'a>,
    named: Option<Format>,
    options: &InputOptions,
    leader: Option<&Arc<Layout>>,
) -> Result<Box<dyn TableReader + 'a>> {
    let is_array = begins_as_array(&head.head, named, options.symbols);
    if is_array {
        head.rest = Some(Box::new(ArrayAsLines::new(head.take_bytes())));
    }
    let text = head.sample();
    let layout = detect_keys(head.head_of(&text, options), options, leader.map(Arc::as_ref));
    let found = layout.map(|layout| Some((Arc::new(layout?), JsonParser::default())));
    let mut reader = TextReader::new(head, found, options)?;
    if is_array {
        reader.first_place = Place::Row(1);
    }
    Ok(Box::new(reader))
}
