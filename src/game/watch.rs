//! The link between a long computation and whoever waits for it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// Progress going out, and a request to stop coming in.
#[derive(Debug, Default)]
pub struct Watch {
    stopped: AtomicBool,
    pub(crate) boards: AtomicU64,
    /// Work done, out of `total`, in a unit of the job's choice. A `total` of 0 is unknown.
    pub(crate) done: AtomicU64,
    pub(crate) total: AtomicU64,
    /// Run lengths valued so far, out of `values_wanted`.
    pub(crate) values_done: AtomicU64,
    pub(crate) values_wanted: AtomicU64,
}

impl Watch {
    /// Ends the job soon. What is computed from here on may be wrong, and is never written.
    pub fn stop(&self) {
        self.stopped.store(true, Relaxed);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }
}
