//! How the numbers in a field are written.

use super::text::FieldKind;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum NumberStyle {
    /// The point is the decimal mark.
    #[default]
    Point,
    /// The comma is the decimal mark, and so is a point that cannot separate thousands.
    Semicolons,
    /// The user has named the point as the decimal mark, so a comma separates thousands.
    NamedPoint,
    /// The user has named the comma as the decimal mark, so a point separates thousands.
    NamedComma,
    /// A number of JSON or of a typed column. It has a point, and is never a code or a version.
    Typed,
}

impl NumberStyle {
    pub(crate) const ALL: [Self; 5] =
        [Self::Point, Self::Semicolons, Self::NamedPoint, Self::NamedComma, Self::Typed];

    /// The style of one field, in an input whose text has this style.
    #[inline]
    pub(crate) fn of_field(self, kind: FieldKind) -> Self {
        if kind == FieldKind::Json { Self::Typed } else { self }
    }

    pub(crate) fn is_decimal_mark(self, byte: u8) -> bool {
        match self {
            Self::Point | Self::NamedPoint | Self::Typed => byte == b'.',
            Self::Semicolons => byte == b'.' || byte == b',',
            Self::NamedComma => byte == b',',
        }
    }

    pub(crate) fn thousands_mark(self) -> Option<u8> {
        match self {
            Self::NamedPoint => Some(b','),
            Self::NamedComma => Some(b'.'),
            Self::Point | Self::Semicolons | Self::Typed => None,
        }
    }
}
