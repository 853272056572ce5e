//! The layout of JSON Lines: its columns are the keys of the first rows, in order of appearance.

use rustc_hash::FxHashMap;

use super::scan;
use super::scan::{field_of, name_of};
use crate::base::{Error, Location, Result};
use crate::batch::FieldKind;
use crate::formats::board_column::{BoardSearch, Candidate, Evidence, is_board_name};
use crate::formats::column_names::ColumnNames;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::{Layout, Syntax};
use crate::formats::text::lines::{is_blank, line_at};
use crate::formats::text::prefix::Prefix;
use crate::game::Symbols;

/// How deep inside objects a board is looked for.
const MAX_DEPTH: usize = 8;

pub(crate) fn begins_as_object(text: &[u8]) -> bool {
    let inside = text.trim_ascii_start().strip_prefix(b"{");
    inside.is_some_and(|inside| inside.trim_ascii_start().starts_with(b"\""))
}

/// The keys of the sampled rows, and what their values look like.
#[derive(Default)]
struct SampledKeys {
    symbols: Symbols,
    names: Vec<String>,
    indices: FxHashMap<String, usize>,
    evidence: Vec<Evidence>,
    samples: Vec<Vec<String>>,
    nested: Vec<Candidate>,
    nested_indices: FxHashMap<(usize, Vec<String>), usize>,
}

/// The layout of a prefix, or `None` if it holds only blank lines.
pub(crate) fn detect_keys(
    prefix: Prefix,
    options: &InputOptions,
    reference: Option<&Layout>,
) -> Result<Option<Layout>> {
    let mut keys = SampledKeys { symbols: options.symbols, ..SampledKeys::default() };
    let mut members = Vec::new();
    let mut first_error = None;
    let (mut at, mut number) = (0, prefix.first_line);
    while at < prefix.text.len() {
        let (line, next) = line_at(prefix.text, at);
        if let (Err(error), false) =
            (scan::members(line, 0..line.len(), &mut members), is_blank(line))
        {
            first_error.get_or_insert(error.at(Location::Line(number)));
            // A first row that is too long for the sample still shows its first keys.
            members.retain(|_| next == prefix.text.len() && !prefix.is_whole);
        }
        for (key, value) in members.drain(..) {
            keys.add(name_of(&line[key]), &line[value]);
        }
        at = next;
        number += 1;
    }
    if keys.names.is_empty() {
        return match first_error {
            Some(error) => Err(error),
            None if is_blank(prefix.text) => Ok(None),
            None => Err(Error::data("the objects have no keys").help("give each a \"board\"")),
        };
    }
    let is_by_column = keys.is_saved_by_column();
    let shows_failures = ["\"error", "null"]
        .iter()
        .any(|word| memchr::memmem::find(prefix.text, word.as_bytes()).is_some());
    let text_column = options.text_column.as_deref().filter(|_| shows_failures);
    let expects_late_text = text_column.is_some_and(|path| keys.make_room_for(path));
    let SampledKeys { names, evidence, nested, samples, .. } = keys;
    let search =
        BoardSearch { written_names: names, evidence, nested, has_rows: true, options, reference };
    match search.layout(Syntax::Json { samples, expects_late_text }) {
        layout if is_by_column && !layout.as_ref().is_ok_and(|layout| layout.has_boards) => Err(
            Error::data("this JSON holds a table column by column, as pandas saves it by default")
                .help("save it with to_json(path, orient=\"records\", lines=True)"),
        ),
        layout => layout.map(Some),
    }
}

fn weigh(value: &[u8], evidence: &mut Evidence, symbols: Symbols) {
    if let Ok((text, FieldKind::Text)) = field_of(value) {
        evidence.add(&String::from_utf8_lossy(&text), symbols);
    }
}

impl SampledKeys {
    fn add(&mut self, name: String, value: &[u8]) {
        let column = *self.indices.entry(name).or_insert_with_key(|name| {
            self.names.push(name.clone());
            self.evidence.push(Evidence::default());
            self.samples.push(Vec::new());
            self.names.len() - 1
        });
        weigh(value, &mut self.evidence[column], self.symbols);
        if let [b'{' | b'[', ..] = value {
            self.samples[column].push(String::from_utf8_lossy(value).into());
            self.add_nested(value, column, &mut Vec::new());
        }
    }

    fn add_nested(&mut self, object: &[u8], column: usize, steps: &mut Vec<String>) {
        let mut members = Vec::new();
        if steps.len() == MAX_DEPTH
            || !object.starts_with(b"{")
            || scan::members(object, 0..object.len(), &mut members).is_err()
        {
            return;
        }
        for (key, value) in members {
            let name = name_of(&object[key]);
            let is_candidate = is_board_name(&name);
            steps.push(name);
            if is_candidate {
                let index =
                    *self.nested_indices.entry((column, steps.clone())).or_insert_with(|| {
                        let evidence = Evidence::default();
                        self.nested.push(Candidate { column, steps: steps.clone(), evidence });
                        self.nested.len() - 1
                    });
                weigh(&object[value.clone()], &mut self.nested[index].evidence, self.symbols);
            }
            self.add_nested(&object[value], column, steps);
            steps.pop();
        }
    }

    /// Returns whether no sampled row has `path`. In that case its first key becomes a column.
    fn make_room_for(&mut self, path: &str) -> bool {
        let Some((column, steps)) = ColumnNames::new(&self.names).find(path) else {
            self.add(path.split('.').next().unwrap_or(path).into(), b"null");
            return true;
        };
        let has_path = |value: &String| scan::find(value.as_bytes(), &steps).is_some();
        !steps.is_empty() && !self.samples[column].iter().any(has_path)
    }

    /// Whether the text is one object such as `{"board": {"0": "++", "1": "-+"}}`.
    fn is_saved_by_column(&self) -> bool {
        self.samples.iter().all(|values| matches!(&values[..], [only] if only.starts_with('{')))
    }
}
