//! Finding the answer in a reply, and judging it.

pub(crate) mod chat;
pub(crate) mod extract;
pub(crate) mod judge;
pub(crate) mod marks;
pub(crate) mod phrases;
pub(crate) mod reply;
