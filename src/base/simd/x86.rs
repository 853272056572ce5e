//! The kernels for x86-64. Every such CPU has SSE2, and AVX2 is used where `tuned` finds it.

use std::arch::x86_64::*;

use super::portable::{self, LANES};

pub(crate) type Half = __m256i;

/// What the CPU can do. Only `tuned` makes one that claims more than every CPU has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cpu {
    has_avx2: bool,
}

#[inline(always)]
pub(crate) fn tuned<T>(kernel: impl FnOnce(Cpu) -> T) -> T {
    #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
    fn with_avx2<T>(kernel: impl FnOnce(Cpu) -> T) -> T {
        kernel(Cpu { has_avx2: true })
    }
    use std::arch::is_x86_feature_detected as has;
    if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
        // SAFETY: the CPU has every feature that the function was compiled for.
        return unsafe { with_avx2(kernel) };
    }
    kernel(Cpu::ANY)
}

impl Cpu {
    pub(crate) const ANY: Self = Self { has_avx2: false };

    #[inline(always)]
    pub(crate) fn find<const LEN: usize, const N: usize>(
        self,
        bytes: &[u8; LEN],
        wanted: [u8; N],
        floor: u8,
    ) -> u64 {
        let mut bits = 0;
        if self.has_avx2 && LEN >= 32 {
            for (index, chunk) in bytes.as_chunks::<32>().0.iter().enumerate() {
                // SAFETY: `tuned` has found AVX2, and the unaligned load reads the 32 bytes.
                let found = unsafe {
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

    #[inline(always)]
    pub(crate) fn mark_ranks(self, ranks: &[u8], steps: &[(u32, u8)]) -> [u128; LANES] {
        if self.has_avx2 {
            // SAFETY: the CPU has AVX2.
            return unsafe { mark_ranks_avx2(ranks, steps) };
        }
        portable::mark_ranks(ranks, steps)
    }
}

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
pub(crate) fn prefetch<T>(value: &T) {
    // SAFETY: a prefetch is only a hint, and the reference is valid.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(value).cast()) }
}

/// Keeps one byte of every lane's marks in each register, and so makes no store for a mark.
#[target_feature(enable = "avx2")]
fn mark_ranks_avx2(ranks: &[u8], steps: &[(u32, u8)]) -> [u128; LANES] {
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
pub(crate) fn in_registers([mut a, mut b, mut c, mut d]: [u64; 4]) -> [u64; 4] {
    // SAFETY: it holds no instruction.
    unsafe {
        std::arch::asm!("/* {0} {1} {2} {3} */", inout(reg) a, inout(reg) b, inout(reg) c, inout(reg) d, options(pure, nomem, nostack, preserves_flags));
    }
    [a, b, c, d]
}
