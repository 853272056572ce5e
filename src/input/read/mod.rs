//! All inputs of a job as one stream of blocks, and a block's rows as batches.

mod binding;
mod decoder;
mod inputs;
mod reader;
mod stream;

pub(super) use binding::SlotSource;
pub(crate) use binding::{Binding, HeaderCheck, LateKeys, Purpose, Selection, Slot};
pub(crate) use decoder::Decoder;
pub(crate) use inputs::{InputFile, Inputs, Survey};
pub(crate) use reader::{Block, InputStart, Part, Reader};
pub(crate) use stream::{BlockSize, RowsPart};
