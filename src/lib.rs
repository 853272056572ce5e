//! x
#![allow(dead_code, unused_imports)]
mod error;
mod game;
mod simd;
pub use error::{Error, ErrorKind};
pub use game::{Board, Grundy, Move, Outcome, Rules};
