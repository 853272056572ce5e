//! The names and the types of the columns of a table.

use std::sync::Arc;

use super::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Int,
    Float,
    Bool,
    /// Text that we compute, which never needs quotes or a formula guard.
    Word,
    Board,
    /// A user's text, or whatever else an input holds.
    Carried,
    /// JSON members that no column holds, as their source. Only JSON Lines can write them.
    Members,
    Ints,
    Boards,
    /// A list of text that we compute. It is held as one text, with spaces between its items.
    Words,
}

impl Kind {
    pub(crate) fn is_list(self) -> bool {
        matches!(self, Self::Ints | Self::Boards | Self::Words)
    }
}

/// What the text of a computed column can be.
#[derive(Clone, Debug)]
pub(crate) enum Words {
    Any,
    /// A whole number of any size.
    Digits,
    OneOf(Vec<String>),
}

/// The name and the type of a column.
#[derive(Clone, Debug)]
pub(crate) struct ColumnSchema {
    pub(crate) name: Arc<str>,
    pub(crate) kind: Kind,
    /// The Arrow type of a carried column, if it has one.
    #[cfg(feature = "arrow")]
    pub(crate) typed: Option<arrow_schema::FieldRef>,
}

impl ColumnSchema {
    pub(crate) fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            #[cfg(feature = "arrow")]
            typed: None,
        }
    }

    /// Its type in words, such as `int` or `list of text`.
    pub(crate) fn type_name(&self) -> String {
        let name = match self.kind {
            #[cfg(feature = "arrow")]
            Kind::Carried
                if let Some(typed) =
                    self.typed.as_ref().filter(|typed| !typed.data_type().is_string()) =>
            {
                return typed.data_type().to_string();
            }
            Kind::Int => "int",
            Kind::Float => "float",
            Kind::Bool => "bool",
            Kind::Ints => "list of int",
            Kind::Boards | Kind::Words => "list of text",
            Kind::Word | Kind::Board | Kind::Carried | Kind::Members => "text",
        };
        name.into()
    }
}

/// The columns of an output, and what its metadata says.
#[derive(Clone, Debug, Default)]
pub(crate) struct OutputSchema {
    pub(crate) fields: Vec<ColumnSchema>,
    pub(crate) metadata: Vec<(String, String)>,
    /// The fields that name partition folders, outermost first. They are not stored in the parts.
    pub(crate) partitions: Vec<usize>,
    /// What the rows mean, beyond what their columns say.
    pub(crate) settings: Settings,
}

impl OutputSchema {
    pub(crate) fn of(fields: &[(&str, Kind)]) -> Self {
        let fields = fields.iter().map(|&(name, kind)| ColumnSchema::new(name, kind)).collect();
        Self { fields, ..Self::default() }
    }

    /// The schema of the parts in a partitioned folder.
    pub(crate) fn without_partitions(&self) -> Self {
        let stored =
            self.fields.iter().enumerate().filter(|(index, _)| !self.partitions.contains(index));
        Self {
            fields: stored.map(|(_, field)| field.clone()).collect(),
            metadata: self.metadata.clone(),
            ..Self::default()
        }
    }
}
