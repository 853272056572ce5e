//! Tests of the real program, each in a scratch folder. One binary, as each takes long to link.

mod analyze;
mod brute_force;
mod census;
mod datasets;
mod dialects;
mod docs;
#[cfg(target_os = "linux")]
mod earlier_work;
mod equal_games;
mod exactness;
#[cfg(unix)]
mod expand;
mod faults;
mod filters;
mod folders;
mod generate;
mod grade;
mod layout_rules;
mod lessons;
mod limits;
mod long_boards;
mod output;
#[cfg(feature = "parquet")]
mod parquet;
mod plan;
#[cfg(target_os = "linux")]
mod process;
mod quotients;
mod released_api;
mod replay;
mod replies;
mod research;
mod savings;
mod scratch;
mod show;
mod sound_defaults;
mod statistics;
mod stored;
mod summarize;
mod values;
