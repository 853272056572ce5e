//! Parquet.

pub(crate) mod categories;
pub(crate) mod damage;
pub(crate) mod float_order;
pub(crate) mod group_tasks;
pub(crate) mod input_types;
pub(crate) mod int96;
pub(crate) mod integers;
pub(crate) mod next_boards;
pub(crate) mod output_types;
pub(crate) mod page_ranges;
pub(crate) mod pages;
pub(crate) mod reader;
pub(crate) mod writer;
