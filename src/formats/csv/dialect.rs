//! The separator and the quoting of a delimited file, and where its records end.

use memchr::{memrchr, memrchr2};
use serde::{Deserialize, Serialize};

use crate::formats::text::lines::last_line_end;

/// What a `"` means in CSV and TSV.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Quote {
    /// It may enclose a field, and is doubled inside one.
    Double,
    /// It is an ordinary character.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Dialect {
    pub(crate) delimiter: u8,
    /// Whether the spaces after a delimiter belong to it, as in files typed with `, `.
    pub(crate) is_spaced: bool,
    pub(crate) quote: Option<Quote>,
}

impl Dialect {
    pub(crate) fn has_quotes(self) -> bool {
        self.quote != Some(Quote::None)
    }

    /// Many writers of TSV never quote, so a quote in TSV may be text unless the user says
    /// otherwise.
    pub(crate) fn doubts_quotes(self) -> bool {
        self.delimiter == b'\t' && self.quote.is_none()
    }

    pub(crate) fn is_padding(self, byte: u8) -> bool {
        self.is_spaced && byte == b' '
    }

    pub(crate) fn delimiter_name(self) -> String {
        match self.delimiter {
            b',' => "commas".into(),
            b'\t' => "tabs".into(),
            b';' => "semicolons (;)".into(),
            b'|' => "bars (|)".into(),
            other => format!("{:?}", char::from(other)),
        }
    }

    /// The end of the last whole record of `text`, which must begin with a record.
    pub(crate) fn last_record_end(self, text: &[u8]) -> Option<usize> {
        let mut end = last_line_end(text)?;
        if !self.has_quotes() {
            return Some(end);
        }
        loop {
            let toggles = self.toggling_quotes(&text[..end]);
            // Each pair is one quoted field. Step back past every field that holds the line end.
            for field in toggles.chunks(2).rev() {
                if field[0] < end && field.get(1).is_none_or(|&closing| closing >= end) {
                    end = memrchr2(b'\n', b'\r', &text[..field[0]])? + 1;
                }
            }
            if toggles.first().is_none_or(|&first| first < end) {
                return Some(end);
            }
        }
    }

    /// The quotes that alternately open and close a field, from the last point where none is open.
    ///
    /// This needs no parsing. Doubled quotes change nothing. A single quote at the start of a field
    /// opens or closes one. After any other single quote no field is open: it has either closed
    /// one, or is text in an unquoted field.
    fn toggling_quotes(self, mut text: &[u8]) -> Vec<usize> {
        let mut toggles = Vec::new();
        while let Some(last) = memrchr(b'"', text) {
            let quotes = text[..=last].iter().rev().take_while(|&&byte| byte == b'"').count();
            text = &text[..last + 1 - quotes];
            if quotes % 2 == 0 {
                continue;
            }
            match text.iter().rfind(|&&byte| !self.is_padding(byte)) {
                Some(&byte) if ![self.delimiter, b'\n', b'\r'].contains(&byte) => break,
                _ => toggles.push(last),
            }
        }
        toggles.reverse();
        toggles
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_record_ends_where_the_csv_crate_ends_it() {
        let dialect = Dialect { delimiter: b',', is_spaced: false, quote: None };
        for number in 0..4u32.pow(8) {
            let text =
                [0, 1, 2, 3, 4, 5, 6, 7].map(|at| b"a,\"\n"[(number >> (2 * at)) as usize % 4]);
            // A line end closes a record if a marker after it is parsed as a record of its own.
            let ends_record = |&end: &usize| {
                let marked = [&text[..end], b"#"].concat();
                let mut reader = csv::ReaderBuilder::new();
                let reader = reader.has_headers(false).flexible(true).from_reader(&marked[..]);
                reader.into_records().last().unwrap().unwrap() == vec!["#"]
            };
            if number % 7 == 0 {
                let expected = (1..=8).filter(|&end| text[end - 1] == b'\n').rfind(ends_record);
                assert_eq!(dialect.last_record_end(&text), expected, "{}", text.escape_ascii());
            }
        }
    }
}
