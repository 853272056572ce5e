//! Computes the results for a batch, and removes the rows that are filtered, bad or duplicates.

pub(crate) mod batch_evaluator;
pub(crate) mod duplicates;
pub(crate) mod row_size;
pub(crate) mod unique_key;
