//! Tests of the real program, each in a scratch folder. One binary, as each takes long to link.

mod analyze;
mod brute_force;
mod census;
mod datasets;
mod dialects;
mod docs;
mod equal_games;
mod exactness;
#[cfg(unix)]
mod faults;
mod generate;
mod grade;
mod limits;
mod long_boards;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
#[cfg(target_os = "linux")]
mod process;
mod quotients;
mod released_api;
mod replies;
mod savings;
mod scratch;
mod show;
mod summarize;
mod values;
