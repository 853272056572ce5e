//! What every other folder may use: the error, the wording of messages, buffers and kernels.

pub(crate) mod buckets;
mod buffer;
mod error;
mod numbers;
pub(crate) mod option_values;
pub(crate) mod os;
pub(crate) mod serial_share;
pub(crate) mod simd;
pub(crate) mod text_set;
mod wording;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use buffer::Buffer;
pub use error::{Error, ErrorKind};
pub(crate) use error::{Location, Result};
#[cfg(feature = "arrow")]
pub(crate) use numbers::zero_padded;
pub(crate) use numbers::{append_float, append_int};
pub use wording::OptionStyle;
pub(crate) use wording::{
    as_field, counted, grouped, literal, printable, quoted, quoted_list, spelled,
};

/// A panic elsewhere ends the job anyway, and leaves none of our locked data half changed.
pub(crate) fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The finaliser of SplitMix64: a permutation in which every bit moves all others.
pub(crate) fn mix(mut word: u64) -> u64 {
    word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// 64-bit FNV-1a. Users' splits and the receipts of their folders depend on it, so it never
/// changes.
pub(crate) fn fnv_hash(text: impl IntoIterator<Item = u8>) -> u64 {
    text.into_iter().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// Serialises a type as the text that it displays and parses.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use serde_as_text;
