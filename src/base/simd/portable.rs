//! The kernels in plain Rust, for any processor.

/// The runs that the kernels for long sequences work on at once.
pub(crate) const LANES: usize = 32;

pub(crate) type Half = [u128; 2];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cpu;

#[inline(always)]
pub(crate) fn tuned<T>(kernel: impl FnOnce(Cpu) -> T) -> T {
    kernel(Cpu::ANY)
}

impl Cpu {
    pub(crate) const ANY: Self = Self;

    #[inline(always)]
    pub(crate) fn find<const LEN: usize, const N: usize>(
        self,
        bytes: &[u8; LEN],
        wanted: [u8; N],
        floor: u8,
    ) -> u64 {
        let mut bits = 0;
        for (index, chunk) in bytes.as_chunks().0.iter().enumerate() {
            bits |= u64::from(find_16(chunk, wanted, floor)) << (16 * index);
        }
        bits
    }

    #[inline(always)]
    pub(crate) fn mark_ranks(self, ranks: &[u8], steps: &[(u32, u8)]) -> [u128; LANES] {
        mark_ranks(ranks, steps)
    }
}

#[inline(always)]
pub(crate) fn find_16<const N: usize>(bytes: &[u8; 16], wanted: [u8; N], floor: u8) -> u16 {
    let holds = |byte: u8| wanted.iter().fold(byte < floor, |any, &one| any | (byte == one));
    // The product gathers the low bit of each of eight bytes in the top byte.
    let gather = |flags: u64| (flags.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u16;
    let flags = u128::from_le_bytes(bytes.map(|byte| u8::from(holds(byte))));
    gather(flags as u64) | gather((flags >> 64) as u64) << 8
}

/// For each of the `LANES` places that follow `ranks`, a bit for the xor of each step's rank with
/// the rank that lies the step's distance back. An xor of 128 or more sets no bit.
///
/// Each distance must be at least `LANES`.
#[inline(always)]
pub(super) fn mark_ranks(ranks: &[u8], steps: &[(u32, u8)]) -> [u128; LANES] {
    let mut marks = [0; LANES];
    for &(distance, rank) in steps {
        for (marks, other) in marks.iter_mut().zip(&ranks[ranks.len() - distance as usize..]) {
            *marks |= 1u128.checked_shl((other ^ rank).into()).unwrap_or(0);
        }
    }
    marks
}

pub(crate) fn prefetch<T>(_value: &T) {}

#[inline(always)]
pub(crate) fn in_registers(words: [u64; 4]) -> [u64; 4] {
    words
}
