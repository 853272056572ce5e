//! The rule for the separator.

use super::dialect::Dialect;
use super::sample::{Line, Sample};
use crate::base::{Error, Result};
use crate::formats::input_options::InputOptions;
use crate::formats::text::lines::line_at;
use crate::formats::text::prefix::Prefix;

/// The prefix, parsed with each separator that it may have. The usual one for its name comes first.
pub(crate) fn samples<'a>(
    prefix: Prefix<'a>,
    is_named_tsv: bool,
    options: &'a InputOptions,
) -> Vec<Sample<'a>> {
    let (declared, start) = declared_delimiter(prefix.text).unzip();
    let candidates = match options.delimiter.or(declared) {
        Some(delimiter) => vec![delimiter],
        None if is_named_tsv => b"\t,;|".to_vec(),
        None => b",;\t|".to_vec(),
    };
    let mut samples = Vec::new();
    for delimiter in candidates {
        if samples.is_empty() || memchr::memchr(delimiter, prefix.text).is_some() {
            let dialect = Dialect { delimiter, is_spaced: false, quote: options.quote };
            samples.push(Sample::parse(prefix, start.unwrap_or(0), dialect, options));
        }
    }
    samples
}

/// The delimiter in Excel's first line `sep=;`, and where the next line begins.
fn declared_delimiter(text: &[u8]) -> Option<(u8, usize)> {
    let (line, next) = line_at(text, 0);
    let line = line.strip_prefix(b"\"").and_then(|line| line.strip_suffix(b"\"")).unwrap_or(line);
    let (word, rest) = line.split_at_checked(4)?;
    let &delimiter = rest.first().filter(|byte| byte.is_ascii() && !b"\"\0".contains(byte))?;
    let is_alone = rest.iter().all(|&byte| byte == delimiter || byte == b' ');
    (word.eq_ignore_ascii_case(b"sep=") && is_alone).then_some((delimiter, next))
}

/// How well a separator explains a file. An earlier field outweighs all later ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SeparatorScore {
    /// Whether it separates the name of a board column from its neighbours, above the first board.
    splits_a_header: bool,
    lines_with_a_board: usize,
    splits_those_lines: bool,
    /// If no line has a board: the lines that it splits.
    other_split_lines: usize,
}

fn fit(sample: &Sample) -> SeparatorScore {
    let has_fields = |line: &&Line| line.fields.len() > 1 && !line.is_comment;
    let is_split = |line: &&Line| has_fields(line) && line.fault.is_none();
    let with_board: Vec<_> =
        sample.lines.iter().filter(|line| sample.holds_clean_board(line)).collect();
    let is_named = |line: &Line| sample.named_columns(line).next().is_some();
    let above_boards = sample.lines.iter().take_while(|line| !sample.holds_board(line));
    // Prose such as "Board, week 3" is no header unless the rows have its separator too.
    let stands_alone = sample.lines.len() > 1 && sample.lines.iter().filter(is_split).count() == 1;
    let is_header = |line: &Line| is_named(line) && !(stands_alone && is_spaced(sample, line));
    SeparatorScore {
        splits_a_header: above_boards.filter(is_split).any(is_header),
        lines_with_a_board: with_board.len(),
        splits_those_lines: with_board.iter().any(is_split),
        other_split_lines: match with_board.len() {
            0 => sample.lines.iter().filter(has_fields).count(),
            _ => 0,
        },
    }
}

/// The sample whose separator fits best. Fails if two split the rows equally well.
pub(crate) fn choose(samples: Vec<Sample>) -> Result<Sample> {
    let mut ranked: Vec<_> = samples.into_iter().map(|sample| (fit(&sample), sample)).collect();
    ranked.sort_by_key(|(fit, _)| std::cmp::Reverse(*fit));
    if let [(best, first), (next, second), ..] = &ranked[..]
        && best == next
        && best.splits_those_lines
    {
        let (one, other) = (first.dialect.delimiter_name(), second.dialect.delimiter_name());
        let error = Error::data(format!("the fields could be separated by {one} or by {other}"));
        return Err(first.error_at(&first.lines[0], error.help("pick one with `delimiter`")));
    }
    Ok(ranked.swap_remove(0).1)
}

/// Whether a line has a space after each separator, as in `id, board`.
pub(crate) fn is_spaced(sample: &Sample, line: &Line) -> bool {
    let (text, delimiter) = (sample.text_of(line), sample.dialect.delimiter);
    let followers = || memchr::memchr_iter(delimiter, text).filter_map(|at| text.get(at + 1));
    delimiter != b' '
        && line.fields.len() > 1
        && followers().all(|byte| b" \r\n".contains(byte))
        && followers().any(|&byte| byte == b' ')
}
