//! Tests of the real program, each in a scratch folder. One binary, as each takes long to link.

mod analyze;
mod brute_force;
mod dialects;
mod docs;
mod exactness;
#[cfg(unix)]
mod faults;
mod generate;
mod grade;
mod limits;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod scratch;
mod show;
mod summarize;
mod values;
