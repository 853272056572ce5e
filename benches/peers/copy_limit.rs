//! The copy limit: reads a file and writes a number of bytes, on one thread, and does nothing else.
//!
//! Usage: copy_limit INPUT OUTPUT BYTES

use std::error::Error;
use std::fs::File;
use std::io::{Read, Write};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, input, output, bytes] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: copy_limit INPUT OUTPUT BYTES".into());
    };
    let (mut input, mut output) = (File::open(input)?, File::create(output)?);
    let mut buffer = vec![b'+'; 512 << 10];
    while input.read(&mut buffer)? > 0 {}
    let mut left: usize = bytes.parse()?;
    while left > 0 {
        left -= output.write(&buffer[..left.min(buffer.len())])?;
    }
    Ok(())
}
