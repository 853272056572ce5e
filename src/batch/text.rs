//! A column of text: one buffer, and the span of each field in it.

use std::borrow::Cow;

use crate::base::Buffer;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum FieldKind {
    #[default]
    Text,
    /// A JSON value other than a string, as its source.
    Json,
    Null,
}

/// The byte range of a field's text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
    pub(crate) kind: FieldKind,
}

impl Span {
    pub(crate) const NULL: Self = Self { start: 0, end: 0, kind: FieldKind::Null };

    #[inline(always)]
    pub(crate) fn new(start: usize, end: usize, kind: FieldKind) -> Self {
        Self { start: start as u32, end: end as u32, kind }
    }

    /// The span of what `write` appends to `text`.
    #[inline(always)]
    pub(crate) fn written(text: &mut Buffer, write: impl FnOnce(&mut Buffer) -> FieldKind) -> Self {
        let start = text.len();
        let kind = write(text);
        Self::new(start, text.len(), kind)
    }

    #[inline(always)]
    pub(crate) fn appended(text: &mut Buffer, field: &[u8], kind: FieldKind) -> Self {
        text.append(field);
        Self::new(text.len() - field.len(), text.len(), kind)
    }

    #[inline(always)]
    pub(crate) fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline(always)]
    pub(crate) fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline(always)]
    pub(crate) fn of(self, text: &[u8]) -> &[u8] {
        &text[self.range()]
    }
}

/// Fields of UTF-8, in a padded buffer.
#[derive(Clone, Debug)]
pub(crate) struct Text<'a> {
    pub(crate) bytes: Cow<'a, Buffer>,
    pub(crate) spans: Cow<'a, [Span]>,
    /// Whether it is known that no field holds a comma, a quote, a backslash or a control
    /// character.
    pub(crate) is_plain: bool,
    /// Its index in a row of the input and that row's separator, if the fields appear there
    /// unchanged.
    pub(crate) in_row: Option<(usize, u8)>,
}

impl Text<'_> {
    /// `write` appends one field.
    #[inline(always)]
    pub(crate) fn build<T>(
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(T, &mut Buffer) -> FieldKind,
    ) -> Self {
        let mut bytes = Buffer::default();
        bytes.spare(16 * items.size_hint().0);
        let spans: Vec<_> =
            items.map(|item| Span::written(&mut bytes, |bytes| write(item, bytes))).collect();
        bytes.pad();
        Self { bytes: Cow::Owned(bytes), spans: spans.into(), is_plain: false, in_row: None }
    }

    /// One field for each word, and a null field after them.
    pub(crate) fn of_choices(words: &[&str]) -> Self {
        Self::of(words.iter().map(|word| (word, FieldKind::Text)).chain([(&"", FieldKind::Null)]))
    }

    pub(crate) fn of<T: AsRef<[u8]>>(fields: impl Iterator<Item = (T, FieldKind)>) -> Self {
        Self::build(fields, |(field, kind), bytes| {
            bytes.append(field.as_ref());
            kind
        })
    }

    /// The field at each of `indices`. `NULL` picks the last field.
    pub(crate) fn take_choices(self, indices: &[u64]) -> Self {
        let spans = indices
            .iter()
            .map(|&index| self.spans[(index as usize).min(self.spans.len() - 1)])
            .collect();
        Self { spans, ..self }
    }

    /// The items of a field that holds a list with spaces between them.
    pub(crate) fn items(&self, row: usize) -> impl Iterator<Item = &[u8]> {
        self.field(row).split(|&byte| byte == b' ').filter(|item| !item.is_empty())
    }

    #[inline(always)]
    pub(crate) fn field(&self, row: usize) -> &[u8] {
        self.spans[row].of(&self.bytes)
    }
}
