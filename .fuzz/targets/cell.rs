#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| flipgame::fuzzing::cell(input));
