//! Tests of the real program, each in a scratch folder. One binary, as each takes long to link.

mod all_columns;
mod analyze;
#[cfg(target_os = "linux")]
mod append;
mod brute_force;
mod census;
mod column_names;
mod csv_variants;
#[cfg(unix)]
mod daily_job;
mod datasets;
mod dialects;
mod docs;
mod equal_games;
mod expand;
mod field_values;
mod filters;
mod folders;
mod generate;
mod grade;
#[cfg(target_os = "linux")]
mod job_sequences;
mod layout_rules;
mod limits;
mod long_boards;
mod long_misere;
mod long_sequences;
mod output;
#[cfg(unix)]
mod output_failures;
#[cfg(feature = "parquet")]
mod parallel_decoding;
#[cfg(feature = "parquet")]
mod parquet;
mod plan;
#[cfg(target_os = "linux")]
mod process;
mod quotients;
mod released_api;
mod replay;
mod replies;
mod reply_formats;
mod scratch;
mod show;
mod splits;
mod statistics;
mod stored_formats;
mod summarize;
mod threads;
#[cfg(feature = "parquet")]
mod typed_values;
mod values;
