//! Any text as the value of each option that has a grammar.
#![no_main]

use flipgame::jobs::{Extract, Filter, MaxRejects, Splits};
use flipgame::{Rules, Symbols};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(rules) = text.parse::<Rules>() {
        assert_eq!(rules.to_string().parse::<Rules>().unwrap(), rules);
    }
    let _ = (text.parse::<Splits>(), text.parse::<Symbols>(), text.parse::<Filter>());
    let _ = (text.parse::<MaxRejects>(), text.parse::<Extract>());
});
