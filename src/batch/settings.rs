//! The settings that a table was made with, in the defined form that a folder's receipts hash.

use std::fmt::Write;

use serde::Serialize;

use crate::base::fnv_hash;

/// One line `NAME=JSON` for each setting, in the order in which they were added.
///
/// The names and the order are part of a stored format: after a change to those of a table, no job
/// could append to an older folder.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings(String);

impl Settings {
    pub(crate) fn add(&mut self, name: &str, value: impl Serialize) {
        let value = serde_json::to_string(&value).expect("settings are plain values");
        writeln!(self.0, "{name}={value}").expect("writing to memory cannot fail");
    }

    pub(crate) fn extend(&mut self, more: &Self) {
        self.0 += &more.0;
    }

    pub(crate) fn text(&self) -> &str {
        &self.0
    }

    pub(crate) fn hash(&self) -> u64 {
        fnv_hash(self.0.bytes())
    }
}
