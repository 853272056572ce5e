//! Every vector kernel, each with a portable twin.

/// Bytes that a kernel may read past the text it is asked about.
pub(crate) const WINDOW: usize = 64;

/// Half a window, as a type that stays in a register.
#[cfg(all(target_arch = "x86_64", not(feature = "portable-kernels")))]
pub(crate) type Half = std::arch::x86_64::__m256i;
#[cfg(not(all(target_arch = "x86_64", not(feature = "portable-kernels"))))]
pub(crate) type Half = [u128; 2];

/// What the CPU can do. Only `tuned` makes one that claims more than every CPU has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cpu {
    #[cfg_attr(
        not(all(target_arch = "x86_64", not(feature = "portable-kernels"))),
        allow(dead_code)
    )]
    has_avx2: bool,
}

impl Cpu {
    pub(crate) const ANY: Self = Self { has_avx2: false };

    /// Bit `i` tells whether byte `i` is one of `wanted`, or is below `floor`.
    #[inline(always)]
    pub(crate) fn find<const LEN: usize, const N: usize>(
        self,
        bytes: &[u8; LEN],
        wanted: [u8; N],
        floor: u8,
    ) -> u64 {
        let mut bits = 0;
        #[cfg(all(target_arch = "x86_64", not(feature = "portable-kernels")))]
        if self.has_avx2 && LEN >= 32 {
            for (index, chunk) in bytes.as_chunks::<32>().0.iter().enumerate() {
                // SAFETY: `tuned` has found AVX2, and the unaligned load reads the 32 bytes.
                let found = unsafe {
                    use std::arch::x86_64::*;
                    let (chunk, mut found) =
                        (_mm256_loadu_si256(chunk.as_ptr().cast()), _mm256_setzero_si256());
                    if floor > 0 {
                        let low = _mm256_min_epu8(chunk, _mm256_set1_epi8(floor as i8 - 1));
                        found = _mm256_cmpeq_epi8(chunk, low);
                    }
                    for byte in wanted {
                        let equal = _mm256_cmpeq_epi8(chunk, _mm256_set1_epi8(byte as i8));
                        found = _mm256_or_si256(found, equal);
                    }
                    _mm256_movemask_epi8(found)
                };
                bits |= u64::from(found as u32) << (32 * index);
            }
            return bits;
        }
        for (index, chunk) in bytes.as_chunks().0.iter().enumerate() {
            bits |= u64::from(find_16(chunk, wanted, floor)) << (16 * index);
        }
        bits
    }
}

/// The first `N` bytes, filled up with zeros if there are fewer.
#[inline(always)]
pub(crate) fn window_of<const N: usize>(bytes: &[u8]) -> [u8; N] {
    #[cold]
    fn filled_up<const N: usize>(bytes: &[u8]) -> [u8; N] {
        let mut window = [0; N];
        window[..bytes.len()].copy_from_slice(bytes);
        window
    }
    match bytes.first_chunk() {
        Some(window) => *window,
        None => filled_up(bytes),
    }
}

#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count.min(64) as u32)
}

/// The indices of the set bits, lowest first.
#[inline(always)]
pub(crate) fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (word != 0).then_some(word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        index
    })
}

/// Runs `kernel` compiled for the best instruction set of this CPU.
///
/// Only code inlined into the closure gains, so mark it and what it calls `#[inline(always)]`.
#[inline(always)]
pub(crate) fn tuned<T>(kernel: impl FnOnce(Cpu) -> T) -> T {
    #[cfg(all(target_arch = "x86_64", not(feature = "portable-kernels")))]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn with_avx2<T>(kernel: impl FnOnce(Cpu) -> T) -> T {
            kernel(Cpu { has_avx2: true })
        }
        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
            // SAFETY: the CPU has every feature that the function was compiled for.
            return unsafe { with_avx2(kernel) };
        }
    }
    kernel(Cpu::ANY)
}

#[cfg(not(all(target_arch = "x86_64", not(feature = "portable-kernels"))))]
pub(crate) use portable::*;
#[cfg(all(target_arch = "x86_64", not(feature = "portable-kernels")))]
pub(crate) use sse2::*;

/// SSE2 is part of every x86-64 CPU, so it needs no check at run time.
#[cfg(all(target_arch = "x86_64", not(feature = "portable-kernels")))]
mod sse2 {
    use std::arch::x86_64::*;

    #[inline(always)]
    pub(crate) fn find_16<const N: usize>(bytes: &[u8; 16], wanted: [u8; N], floor: u8) -> u16 {
        // SAFETY: SSE2 is always there, and the unaligned load reads the 16 bytes of the array.
        unsafe {
            let (bytes, mut found) = (_mm_loadu_si128(bytes.as_ptr().cast()), _mm_setzero_si128());
            if floor > 0 {
                found = _mm_cmpeq_epi8(bytes, _mm_min_epu8(bytes, _mm_set1_epi8(floor as i8 - 1)));
            }
            for byte in wanted {
                found = _mm_or_si128(found, _mm_cmpeq_epi8(bytes, _mm_set1_epi8(byte as i8)));
            }
            _mm_movemask_epi8(found) as u16
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch<T>(place: &T) {
        // SAFETY: a prefetch is only a hint, and the reference is valid.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(place).cast()) }
    }
}

#[cfg(any(test, not(all(target_arch = "x86_64", not(feature = "portable-kernels")))))]
mod portable {
    #[inline(always)]
    pub(crate) fn find_16<const N: usize>(bytes: &[u8; 16], wanted: [u8; N], floor: u8) -> u16 {
        let holds = |byte: u8| wanted.iter().fold(byte < floor, |any, &one| any | (byte == one));
        // The product gathers the low bit of each of eight bytes in the top byte.
        let gather = |flags: u64| (flags.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u16;
        let flags = u128::from_le_bytes(bytes.map(|byte| u8::from(holds(byte))));
        gather(flags as u64) | gather((flags >> 64) as u64) << 8
    }

    #[cfg(not(all(target_arch = "x86_64", not(feature = "portable-kernels"))))]
    pub(crate) fn prefetch<T>(_place: &T) {}
}

/// Whether `left[i] ^ right[i]` is `wanted` for some `i`, and about how many were tried. The
/// compiler vectorises each chunk.
#[inline(always)]
pub(crate) fn scan_for_xor(left: &[u16], right: &[u16], wanted: u16) -> (bool, usize) {
    const CHUNK: usize = 256;
    let (left_chunks, left_rest) = left.as_chunks::<CHUNK>();
    let (right_chunks, right_rest) = right.as_chunks::<CHUNK>();
    for (chunk, (left, right)) in left_chunks.iter().zip(right_chunks).enumerate() {
        let mut closest = u16::MAX;
        for index in 0..CHUNK {
            closest = closest.min(left[index] ^ right[index] ^ wanted);
        }
        if closest == 0 {
            return (true, (chunk + 1) * CHUNK);
        }
    }
    let closest = left_rest
        .iter()
        .zip(right_rest)
        .fold(u16::MAX, |closest, (a, b)| closest.min(a ^ b ^ wanted));
    (closest == 0, left.len())
}

/// The runs that the kernels for long sequences work on side by side.
pub(crate) const LANES: usize = 32;

impl Cpu {
    /// For each of the `LANES` places that follow `ranks`, a bit for the xor of each step's rank with
    /// the rank that lies the step's distance back. An xor of 128 or more sets no bit.
    ///
    /// Each distance must be at least `LANES`.
    #[inline(always)]
    pub(crate) fn mark_ranks(self, ranks: &[u8], steps: &[(u32, u8)]) -> [u128; LANES] {
        #[cfg(all(target_arch = "x86_64", not(feature = "portable-kernels")))]
        if self.has_avx2 {
            // SAFETY: the CPU has AVX2.
            return unsafe { mark_ranks_avx2(ranks, steps) };
        }
        let mut marks = [0; LANES];
        for &(distance, rank) in steps {
            for (marks, other) in marks.iter_mut().zip(&ranks[ranks.len() - distance as usize..]) {
                *marks |= 1u128.checked_shl((other ^ rank).into()).unwrap_or(0);
            }
        }
        marks
    }
}

/// Keeps one byte of every lane's marks in each register, and so makes no store for a mark.
#[cfg(all(target_arch = "x86_64", not(feature = "portable-kernels")))]
#[target_feature(enable = "avx2")]
fn mark_ranks_avx2(ranks: &[u8], steps: &[(u32, u8)]) -> [u128; LANES] {
    use std::arch::x86_64::*;
    let bit_of_low_three = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
    let mut marks = [[0u8; 16]; LANES];
    for half in 0..2 {
        let mut planes = [_mm256_setzero_si256(); 8];
        for &(distance, rank) in steps {
            let others = &ranks[ranks.len() - distance as usize..][..LANES];
            // SAFETY: the unaligned load reads the 32 bytes of the slice.
            let others = unsafe { _mm256_loadu_si256(others.as_ptr().cast()) };
            let xors = _mm256_xor_si256(others, _mm256_set1_epi8((rank ^ half << 6) as i8));
            let bits = _mm256_shuffle_epi8(bit_of_low_three, xors);
            let bytes = _mm256_and_si256(xors, _mm256_set1_epi8(!7));
            for (byte, plane) in (0..).zip(&mut planes) {
                let is_here = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(8 * byte));
                *plane = _mm256_or_si256(*plane, _mm256_and_si256(is_here, bits));
            }
        }
        let planes: [[u8; LANES]; 8] = bytemuck::cast(planes);
        for (byte, plane) in planes.iter().enumerate() {
            for (marks, &bits) in marks.iter_mut().zip(plane) {
                marks[8 * usize::from(half) + byte] = bits;
            }
        }
    }
    marks.map(u128::from_le_bytes)
}

/// Returns its argument. The empty assembly makes the compiler finish the loads before any later
/// store.
#[inline(always)]
#[cfg_attr(not(all(target_arch = "x86_64", not(feature = "portable-kernels"))), allow(unused_mut))]
pub(crate) fn in_registers([mut a, mut b, mut c, mut d]: [u64; 4]) -> [u64; 4] {
    // SAFETY: it holds no instruction.
    #[cfg(all(target_arch = "x86_64", not(feature = "portable-kernels")))]
    unsafe {
        std::arch::asm!("/* {0} {1} {2} {3} */", inout(reg) a, inout(reg) b, inout(reg) c, inout(reg) d, options(pure, nomem, nostack, preserves_flags));
    }
    [a, b, c, d]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cpu_finds_the_same_bytes_in_every_lane() {
        for (byte, lane) in (0..=u8::MAX).flat_map(|byte| (0..WINDOW).map(move |lane| (byte, lane)))
        {
            let mut bytes = [b'a'; WINDOW];
            bytes[lane] = byte;
            let expected = u64::from(byte == b';' || byte == b'"' || byte < b' ') << lane;
            assert_eq!(Cpu::ANY.find(&bytes, *b";\"", b' '), expected);
            assert_eq!(tuned(|cpu| cpu.find(&bytes, *b";\"", b' ')), expected);
            let portable = portable::find_16(&window_of(&bytes), *b";\"", b' ');
            assert_eq!(portable, expected as u16);
        }
    }

    #[test]
    fn the_xor_scan_finds_a_value_wherever_it_stands() {
        for place in 0..300 {
            let (mut left, right) = ([5; 300], [3; 300]);
            left[place] = 512;
            assert!(tuned(|_| scan_for_xor(&left, &right, 515).0));
            assert!(!tuned(|_| scan_for_xor(&left, &right, 514).0));
        }
    }
}
