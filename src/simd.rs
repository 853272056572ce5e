//! Every vector kernel, each with a portable twin.

/// Bytes that a kernel may read past the text it is asked about.
pub(crate) const WINDOW: usize = 64;

/// What the CPU can do. Only `tuned` makes one that claims more than every CPU has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cpu {
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    has_avx2: bool,
}

impl Cpu {
    pub(crate) const ANY: Self = Self { has_avx2: false };

    /// Bit `i` tells whether byte `i` is `wanted`.
    #[inline(always)]
    pub(crate) fn equal_bits(self, bytes: &[u8; WINDOW], wanted: u8) -> u64 {
        #[cfg(target_arch = "x86_64")]
        if self.has_avx2 {
            // SAFETY: `tuned` has found AVX2, and the unaligned loads read the array's two halves.
            return unsafe {
                use std::arch::x86_64::*;
                let (halves, wanted) =
                    (bytes.as_ptr().cast::<__m256i>(), _mm256_set1_epi8(wanted as i8));
                let low =
                    _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), wanted));
                let high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(
                    _mm256_loadu_si256(halves.add(1)),
                    wanted,
                ));
                u64::from(low as u32) | u64::from(high as u32) << 32
            };
        }
        let mut bits = 0;
        for (index, chunk) in bytes.as_chunks().0.iter().enumerate() {
            bits |= u64::from(equal_bits_16(chunk, wanted)) << (16 * index);
        }
        bits
    }
}

/// Runs `kernel` compiled for the best instruction set of this CPU.
///
/// Only code inlined into the closure gains, so mark it and what it calls `#[inline(always)]`.
#[inline(always)]
pub(crate) fn tuned<T>(kernel: impl FnOnce(Cpu) -> T) -> T {
    #[cfg(target_arch = "x86_64")]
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

#[cfg(not(target_arch = "x86_64"))]
pub(crate) use portable::*;
#[cfg(target_arch = "x86_64")]
pub(crate) use sse2::*;

/// SSE2 is part of every x86-64 CPU, so it needs no check at run time.
#[cfg(target_arch = "x86_64")]
mod sse2 {
    use std::arch::x86_64::*;

    #[inline(always)]
    pub(crate) fn equal_bits_16(bytes: &[u8; 16], wanted: u8) -> u16 {
        // SAFETY: SSE2 is always there, and the unaligned load reads the 16 bytes of the array.
        unsafe {
            let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
            _mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted as i8))) as u16
        }
    }

    #[inline(always)]
    pub(crate) fn special_bits(bytes: &[u8; 16], delimiter: u8) -> u16 {
        // SAFETY: as above.
        unsafe {
            let bytes = _mm_loadu_si128(bytes.as_ptr().cast());
            let is = |wanted: u8| _mm_cmpeq_epi8(bytes, _mm_set1_epi8(wanted as i8));
            let control = _mm_cmpeq_epi8(bytes, _mm_min_epu8(bytes, _mm_set1_epi8(b'\r' as i8)));
            let marks = _mm_or_si128(_mm_or_si128(is(b'"'), is(b',')), is(delimiter));
            _mm_movemask_epi8(_mm_or_si128(marks, control)) as u16
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch<T>(place: &T) {
        // SAFETY: a prefetch is only a hint, and the reference is valid.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(place).cast()) }
    }
}

#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable {
    #[inline(always)]
    fn bits_where(bytes: &[u8; 16], holds: impl Fn(u8) -> bool) -> u16 {
        // The product gathers the low bit of each of eight bytes in the top byte.
        let gather = |flags: u64| (flags.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u16;
        let flags = u128::from_le_bytes(bytes.map(|byte| u8::from(holds(byte))));
        gather(flags as u64) | gather((flags >> 64) as u64) << 8
    }

    #[inline(always)]
    pub(crate) fn equal_bits_16(bytes: &[u8; 16], wanted: u8) -> u16 {
        bits_where(bytes, |byte| byte == wanted)
    }

    /// Marks what may end a cell or need quotes: the delimiter, `,`, `"`, and bytes up to CR.
    #[inline(always)]
    pub(crate) fn special_bits(bytes: &[u8; 16], delimiter: u8) -> u16 {
        bits_where(bytes, |b| (b == delimiter) | (b == b',') | (b == b'"') | (b <= b'\r'))
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub(crate) fn prefetch<T>(_place: &T) {}
}

/// Several times as fast as the standard one on text that is ASCII, as it never stops early.
pub(crate) fn is_ascii(text: &[u8]) -> bool {
    tuned(
        #[inline(always)]
        |_| text.iter().fold(0, |all, byte| all | byte).is_ascii(),
    )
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_kernels_agree_with_their_twins_for_every_byte_in_every_lane() {
        for byte in 0..=u8::MAX {
            for lane in 0..16 {
                let mut bytes = *b"+-a;+,\"\n9 +\t\xc3\xa9--";
                bytes[lane] = byte;
                let plain = (0..16).map(|i| u16::from(bytes[i] == b'+') << i).sum::<u16>();
                assert_eq!(equal_bits_16(&bytes, b'+'), plain);
                assert_eq!(portable::equal_bits_16(&bytes, b'+'), plain);
                assert_eq!(special_bits(&bytes, b';'), portable::special_bits(&bytes, b';'));
            }
        }
    }

    #[test]
    fn a_window_compares_alike_on_every_cpu() {
        for lane in 0..WINDOW {
            let mut window = [b'-'; WINDOW];
            window[lane] = b'+';
            assert_eq!(Cpu::ANY.equal_bits(&window, b'+'), 1 << lane);
            assert_eq!(tuned(|cpu| cpu.equal_bits(&window, b'-')), !(1 << lane));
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
