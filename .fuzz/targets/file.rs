//! Any bytes as a file: its compression, its encoding, its dialect, its header and its rows.
#![no_main]

mod reading;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| reading::check(bytes));
