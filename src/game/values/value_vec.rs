//! A long table of values: one byte for each while they fit, and two from then on.

/// The integer that holds one value.
pub(crate) trait StoredValue:
    bytemuck::Pod + Eq + Ord + Default + Send + Sync + Into<u16> + TryFrom<u16>
{
}

impl StoredValue for u8 {}
impl StoredValue for u16 {}

/// The values of the runs from length 0 on.
#[derive(Clone, Debug)]
pub(crate) enum ValueVec {
    Narrow(Vec<u8>),
    Wide(Vec<u16>),
}

/// Evaluates the same expression on the vector of either width.
macro_rules! with_values {
    ($vec:expr, $values:ident => $body:expr) => {
        match $vec {
            ValueVec::Narrow($values) => $body,
            ValueVec::Wide($values) => $body,
        }
    };
}
pub(super) use with_values;

impl ValueVec {
    pub(crate) fn len(&self) -> usize {
        with_values!(self, values => values.len())
    }

    pub(crate) fn bytes_per_value(&self) -> usize {
        if matches!(self, Self::Narrow(_)) { 1 } else { 2 }
    }

    #[inline(always)]
    pub(crate) fn get(&self, run: usize) -> u16 {
        match self {
            Self::Narrow(values) => values[run].into(),
            Self::Wide(values) => values[run],
        }
    }

    /// Widens the table if the value needs it.
    pub(super) fn push(&mut self, value: u16) {
        match (&mut *self, u8::try_from(value)) {
            (Self::Narrow(values), Ok(value)) => values.push(value),
            (Self::Wide(values), _) => values.push(value),
            (Self::Narrow(values), Err(_)) => {
                *self = Self::Wide(values.iter().map(|&old| old.into()).chain([value]).collect());
            }
        }
    }
}
