//! The labels of a group: its field in each column of `by`, as its first row spells it.
//!
//! A group's key holds all its labels. Each ends in a byte that UTF-8 never holds, which also says
//! how the label is to be read.

use crate::batch::{FieldKind, NumberStyle};
use crate::formats::field_value::{FieldValue, bare};
use crate::pipeline::plan::compared::ComparedColumn;

/// The end of a null label. That of any other label is this plus one plus its style.
const NULL_END: u8 = 0xf8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Label<'a> {
    pub(super) text: &'a [u8],
    pub(crate) kind: FieldKind,
    pub(crate) style: NumberStyle,
}

impl<'a> Label<'a> {
    /// `style` is that of the text in the label's input.
    #[inline]
    pub(crate) fn end_byte(kind: FieldKind, style: NumberStyle) -> u8 {
        if kind == FieldKind::Null { NULL_END } else { NULL_END + 1 + style.of_field(kind) as u8 }
    }

    fn new(text: &'a [u8], end_byte: u8) -> Self {
        let style =
            (end_byte - NULL_END).checked_sub(1).map(|at| NumberStyle::ALL[usize::from(at)]);
        let kind = match style {
            None => FieldKind::Null,
            Some(NumberStyle::Typed) => FieldKind::Json,
            Some(_) => FieldKind::Text,
        };
        Self { text, kind, style: style.unwrap_or_default() }
    }

    /// Its text as it is written, without the spaces that do not count.
    pub(crate) fn shown(self) -> &'a [u8] {
        bare(self.text)
    }

    pub(crate) fn value(self, column: &ComparedColumn) -> FieldValue<'a> {
        column.value_type.read(self.text, self.style)
    }
}

/// The label at `index` in a key of so many columns. Most keys have one, which needs no search.
#[inline]
pub(super) fn label_at(key: &[u8], index: usize, columns: usize) -> Option<Label<'_>> {
    match key.split_last() {
        Some((&end_byte, text)) if columns == 1 => Some(Label::new(text, end_byte)),
        _ => labels_of(key).nth(index),
    }
}

pub(crate) fn labels_of(mut key: &[u8]) -> impl Iterator<Item = Label<'_>> {
    std::iter::from_fn(move || {
        let end = key.iter().position(|&byte| byte >= NULL_END)?;
        let label = Label::new(&key[..end], key[end]);
        key = &key[end + 1..];
        Some(label)
    })
}
