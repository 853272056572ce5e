//! Cancels a long computation whose result is no longer needed.

use std::panic::RefUnwindSafe;
use std::sync::Arc;

use crate::base::{Error, Result};

/// A test for whether to give up. The default never interrupts.
#[derive(Clone, Default)]
pub(crate) struct Interrupt(Option<Arc<dyn Fn() -> bool + Send + Sync + RefUnwindSafe>>);

impl Interrupt {
    pub(crate) fn when(
        is_asked: impl Fn() -> bool + Send + Sync + RefUnwindSafe + 'static,
    ) -> Self {
        Self(Some(Arc::new(is_asked)))
    }

    pub(crate) fn check(&self) -> Result<()> {
        match &self.0 {
            Some(is_asked) if is_asked() => Err(Error::interrupted()),
            _ => Ok(()),
        }
    }
}
