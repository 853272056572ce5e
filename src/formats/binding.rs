//! The columns that a job reads, and where one input has each of them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::column_names::{ColumnNames, ColumnPath};
use super::field_types::FieldType;
use super::input_options::DecimalMark;
use super::layout::Layout;
use crate::base::{Error, Result, literal, quoted, quoted_list};
use crate::batch::Batch;
use crate::game::Variant;
use crate::game_options::GameOptions;

/// What is known about one input.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputFile {
    /// Its name in messages. That of a reader or a table in memory is empty.
    pub(crate) name: String,
    /// The columns that come from its path: partitions, and the source column.
    pub(crate) constants: Vec<(String, Option<String>)>,
    /// `None` if the input is empty, is damaged, or has not been sampled.
    pub(crate) layout: Option<Arc<Layout>>,
}

/// Why a job reads a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Purpose {
    /// To write it, with its type if the output has types.
    Carry,
    /// To filter by it. Dates and times keep their type, and other values are printed.
    Filter,
    /// To tell its values apart, for groups and partitions. It is printed in the inputs' common
    /// type.
    Label,
    /// For the command to read itself, so binary data is read as text.
    Text,
    /// To check that no board appears in it, since another column was guessed to hold them.
    Candidate,
    /// For the command to check its text, in the inputs that have it.
    Check,
}

/// One column that every batch of a job holds.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub(crate) path: ColumnPath,
    pub(crate) purpose: Purpose,
    /// The type that the user gave it.
    pub(crate) field_type: Option<FieldType>,
    /// The Arrow type to which the values of every input are cast.
    #[cfg(feature = "arrow")]
    pub(crate) typed: Option<arrow_schema::FieldRef>,
}

#[cfg(feature = "arrow")]
impl Slot {
    /// Whether a batch holds it as an Arrow array, and not as printed text.
    pub(crate) fn stays_typed(&self) -> bool {
        use arrow_schema::DataType::{Date32, Date64, Time32, Time64, Timestamp};
        let Some(typed) = &self.typed else { return false };
        let is_time =
            matches!(typed.data_type(), Date32 | Date64 | Timestamp(..) | Time32(_) | Time64(_));
        self.purpose == Purpose::Carry || (self.purpose == Purpose::Filter && is_time)
    }
}

/// What becomes of a JSON key that the first rows lack.
#[derive(Clone, Debug, Default)]
pub(crate) enum LateKeys {
    /// The key is not carried, so it does not matter.
    #[default]
    Ignored,
    /// The row is bad, because the output has no column for the key.
    Refused,
    /// It goes to JSON output, through one more slot after all others.
    Passed { taken_names: FxHashSet<String> },
}

/// The reader's part of a plan: what to take from each input.
#[derive(Debug)]
pub(crate) struct Selection {
    /// The boards have the first slot.
    pub(crate) slots: Vec<Slot>,
    /// The columns of all inputs together, and the input that they were taken from.
    pub(crate) names: Vec<String>,
    pub(crate) first_file: String,
    pub(crate) is_union: bool,
    pub(crate) decimal_mark: Option<DecimalMark>,
    /// Whether every column is carried, so that all inputs must have the same ones.
    pub(crate) carries_all: bool,
    pub(crate) late_keys: LateKeys,
    /// Whether a bad row of a table is shown whole, even if few of its columns are needed.
    pub(crate) shows_bad_rows: bool,
    /// The game that the job plays.
    pub(crate) game: GameOptions,
}

/// Where one input has the fields of a slot.
#[derive(Clone, Debug)]
pub(crate) enum SlotSource {
    Column(usize),
    /// The same in every row: a partition, the file's name, or null for a missing column.
    Constant(Option<String>),
    LateKeys,
}

/// A selection applied to one input.
#[derive(Debug)]
pub(crate) struct Binding {
    pub(crate) layout: Arc<Layout>,
    pub(crate) selection: Arc<Selection>,
    /// One for each slot, and then one for the late keys if they are passed on.
    pub(crate) sources: Vec<SlotSource>,
    /// The columns of a table that are decoded, in order.
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(crate) decoded: Vec<usize>,
}

impl Binding {
    /// Fails if the input lacks a column of the selection, or has its boards elsewhere.
    pub(crate) fn new(
        selection: &Arc<Selection>,
        file: &InputFile,
        layout: &Arc<Layout>,
    ) -> Result<Self> {
        let mut columns: FxHashMap<&str, SlotSource> = (file.constants.iter())
            .map(|(name, value)| (&name[..], SlotSource::Constant(value.clone())))
            .collect();
        let own = layout.names.iter().enumerate();
        columns.extend(own.map(|(column, name)| (&name[..], SlotSource::Column(column))));

        let mut is_complete = !selection.carries_all || columns.len() == selection.names.len();
        let mut sources = Vec::new();
        for Slot { path, purpose, .. } in &selection.slots {
            let source = columns.get(&path.column[..]).filter(|source| match source {
                // In JSON, any later row may have the path.
                SlotSource::Column(column) => {
                    layout.is_json() || layout.has_path(*column, &path.steps)
                }
                _ => path.steps.is_empty(),
            });
            is_complete &=
                source.is_some() || matches!(purpose, Purpose::Candidate | Purpose::Check);
            sources.push(source.cloned().unwrap_or(SlotSource::Constant(None)));
        }
        if !is_complete && !selection.is_union {
            return Err(selection.other_columns(file, layout));
        }
        selection.check_board_column(layout)?;
        selection.check_game(layout)?;
        if let LateKeys::Passed { .. } = selection.late_keys {
            sources.push(if layout.is_json() {
                SlotSource::LateKeys
            } else {
                SlotSource::Constant(None)
            });
        }
        let decoded = columns_to_decode(layout, &sources, selection.shows_bad_rows)?;
        let (layout, selection) = (layout.clone(), selection.clone());
        Ok(Self { layout, selection, sources, decoded })
    }

    pub(crate) fn board_name(&self) -> String {
        self.selection.slots[Batch::BOARD].path.to_string()
    }

    /// The batch's column for each slot. Delimited text first fills one for each of its own.
    pub(crate) fn batch_columns(&self) -> Vec<usize> {
        let is_delimited = self.layout.dialect().is_some();
        let mut unused = if is_delimited { self.layout.names.len() } else { 0 }..;
        let column = |source: &SlotSource| match source {
            SlotSource::Column(column) if is_delimited => Some(*column),
            _ => unused.next(),
        };
        self.sources.iter().filter_map(column).collect()
    }

    /// The error for a board in another column than the one that was guessed.
    pub(crate) fn wrong_guess(&self, candidate: &str) -> Error {
        let chosen = quoted(self.board_name());
        Error::data(format!(
            "column {} holds a board here, but the first rows had their boards in {chosen}",
            quoted(candidate)
        ))
        .help("pick one with `board_column`")
    }
}

/// Sees the inputs in order, and refuses one without a header after one that has a header.
#[derive(Default)]
pub(crate) struct HeaderCheck {
    first_with_header: Option<String>,
}

impl HeaderCheck {
    pub(crate) fn check(&mut self, file: &InputFile, layout: &Layout) -> Result<()> {
        match (&self.first_with_header, layout.top.header_line) {
            (None, Some(_)) => self.first_with_header = Some(file.name.clone()),
            (Some(first), None) if layout.dialect().is_some() => {
                return Err(Error::data(format!(
                    "it has no header, but {} has one",
                    literal(first)
                ))
                .help("give each file the header, or join the pieces of one file with cat")
                .or_help("pass `no_header` if neither has one"));
            }
            _ => {}
        }
        Ok(())
    }
}

impl Selection {
    fn other_columns(&self, file: &InputFile, layout: &Layout) -> Error {
        let constants = file.constants.iter().map(|constant| &constant.0);
        let cause = format!(
            "its columns are {}, but those of {} are {}",
            quoted_list(layout.names.iter().chain(constants)),
            literal(&self.first_file),
            quoted_list(&self.names)
        );
        Error::data(cause).help(
            "pass `union` to fill the gaps with nulls, or pick the shared columns with `keep`",
        )
    }

    /// Refuses an input that states a game of which the job seems to have forgotten a part.
    fn check_game(&self, layout: &Layout) -> Result<()> {
        let game = &self.game;
        let rules = layout.metadata("flipgame.rules").and_then(|rules| rules.parse().ok());
        let Some(rules) = rules else { return Ok(()) };
        if game.names_rules() {
            return Ok(());
        }
        let is_set = |key| layout.metadata(key) == Some("true");
        let stated = Variant {
            rules,
            circular: is_set("flipgame.circular"),
            misere: is_set("flipgame.misere"),
        };
        let is_forgotten = stated.rules != game.rules
            || (stated.circular && !game.circular)
            || (stated.misere && !game.misere);
        if !is_forgotten {
            return Ok(());
        }
        let circular = if stated.circular { " `circular`" } else { "" };
        let misere = if stated.misere { " `misere`" } else { "" };
        Err(Error::data(format!("it was made under {stated}, which this job does not play"))
            .help(format!("pass `rules={}`{circular}{misere}", stated.rules))
            .or_help("name the game that you mean, as in `rules=flip`"))
    }

    fn check_board_column(&self, layout: &Layout) -> Result<()> {
        let (here, there) = (layout.board_path(), &self.slots[Batch::BOARD].path);
        if layout.is_table() && !layout.has_rows {
            return Ok(());
        }
        if here != *there {
            let cause = format!(
                "its boards are in column {}, but those of {} in {}",
                quoted(here.to_string()),
                literal(&self.first_file),
                quoted(there.to_string())
            );
            return Err(Error::data(cause).help("pick one with `board_column`"));
        }
        if !layout.has_path(layout.board.column, &here.steps) && !layout.is_json() {
            return Err(
                ColumnNames::new(&layout.names).not_found(&here.to_string(), "board_column")
            );
        }
        Ok(())
    }
}

/// The needed columns of a table, and with `wants_all` every other that can be read.
fn columns_to_decode(
    layout: &Layout,
    sources: &[SlotSource],
    wants_all: bool,
) -> Result<Vec<usize>> {
    let unreadable: &[Option<&str>] = match &layout.syntax {
        #[cfg(feature = "arrow")]
        super::layout::Syntax::Table { unreadable, .. } => unreadable,
        _ => &[],
    };
    let mut is_decoded: Vec<_> =
        unreadable.iter().map(|kind| wants_all && kind.is_none()).collect();
    for source in sources.iter().filter(|_| layout.is_table()) {
        let SlotSource::Column(column) = *source else { continue };
        if let Some(kind) = unreadable[column] {
            return Err(Error::data(format!(
                "its type is {kind}, which cannot be carried unchanged"
            ))
            .in_column(&layout.names[column])
            .help("leave it out with `keep`, or store it as text"));
        }
        is_decoded[column] = true;
    }
    Ok((0..is_decoded.len()).filter(|&column| is_decoded[column]).collect())
}
