//! Random cells and choices. Users' datasets depend on every detail here, so none may change.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const CERTAIN: u64 = 1 << 32;

/// What a stream of random numbers is for. No two uses share one.
#[derive(Clone, Copy)]
pub(super) enum DrawPurpose {
    Rows = 0,
    Trial = 1,
    Unique = 2,
    Order = 3,
}

/// The chance of a `+`, in 32 bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Density(u64);

impl Density {
    pub(super) fn new(chance: f64) -> Self {
        Self((chance * CERTAIN as f64).round() as u64)
    }

    pub(super) fn allows_every_board(self) -> bool {
        (1..CERTAIN).contains(&self.0)
    }
}

pub(super) struct RandomCells {
    rng: ChaCha8Rng,
    density: Density,
}

impl RandomCells {
    pub(super) fn new(
        seed: u64,
        density: Density,
        purpose: DrawPurpose,
        length: usize,
        number: u64,
    ) -> Self {
        let words = [seed, purpose as u64, length as u64, number].map(u64::to_le_bytes);
        Self {
            rng: ChaCha8Rng::from_seed(std::array::from_fn(|index| words[index / 8][index % 8])),
            density,
        }
    }

    /// 64 cells. Each binary digit of the density, last first, halves the chance or its complement.
    #[inline(always)]
    pub(super) fn cells(&mut self) -> u64 {
        let density = self.density.0;
        let digits = density.trailing_zeros()..32;
        digits.fold(if density == CERTAIN { u64::MAX } else { 0 }, |cells, digit| {
            if density >> digit & 1 == 1 {
                cells | self.rng.next_u64()
            } else {
                cells & self.rng.next_u64()
            }
        })
    }

    pub(super) fn word(&mut self) -> u64 {
        self.rng.next_u64()
    }

    pub(super) fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.word()) * bound as u128) >> 64) as usize
    }

    pub(super) fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}
