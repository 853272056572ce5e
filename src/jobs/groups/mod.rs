//! Figures for each group of rows, where a group is the rows with the same values in some columns.
//!
//! Each block counts its rows by the text of their fields, which is quick. The blocks' groups are
//! merged into buckets. At the end the buckets are sorted, and that also merges the spellings of
//! one value, such as `1` and `1.0`.

mod labels;
mod schema;
mod sorted;
mod sorting;
mod table;
mod task_pool;
mod versions;

pub(super) use labels::labels_of;
pub(super) use schema::GroupTable;
pub(crate) use sorted::SortedGroups;
pub(super) use sorting::sort_groups;
pub(crate) use table::{BucketedGroups, GroupFields, GroupList, Groups};
pub(super) use task_pool::TaskPool;
