//! Any bytes after a start that makes the file JSON Lines, nested JSON Lines, or a JSON array.
#![no_main]

mod reading;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for start in [
        "{\"id\":1,\"board\":\"++\"}\n",
        "{\"doc\":{\"board\":\"++\"}}\n",
        "[{\"board\":\"+\"},",
        "[\"+\",",
    ] {
        reading::check(&[start.as_bytes(), bytes].concat());
    }
});
