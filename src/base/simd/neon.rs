//! The kernels for 64-bit Arm. This file is built only for targets that always have NEON.

use std::arch::aarch64::*;

use super::portable::LANES;
pub(crate) use super::portable::in_registers;

pub(crate) type Half = uint8x16x2_t;

/// Each lane's bit within its group of eight.
const LANE_BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cpu;

#[inline(always)]
pub(crate) fn tuned<T>(kernel: impl FnOnce(Cpu) -> T) -> T {
    kernel(Cpu::ANY)
}

impl Cpu {
    pub(crate) const ANY: Self = Self;

    /// NEON cannot gather one bit from each lane. Three rounds of adding neighbours do that, for up
    /// to four vectors at once.
    #[inline(always)]
    pub(crate) fn find<const LEN: usize, const N: usize>(
        self,
        bytes: &[u8; LEN],
        wanted: [u8; N],
        floor: u8,
    ) -> u64 {
        let chunks = bytes.as_chunks::<16>().0;
        // SAFETY: the target has NEON.
        unsafe {
            let mut found = [vdupq_n_u8(0); 4];
            for (found, chunk) in found.iter_mut().zip(chunks) {
                *found = lane_bits_of_matches(chunk, wanted, floor);
            }
            let quads = vpaddq_u8(vpaddq_u8(found[0], found[1]), vpaddq_u8(found[2], found[3]));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(quads, quads)))
        }
    }

    /// Keeps one byte of every lane's marks in each of 16 registers, and so makes no store for a
    /// mark.
    #[inline(always)]
    pub(crate) fn mark_ranks(self, ranks: &[u8], steps: &[(u32, u8)]) -> [u128; LANES] {
        let mut marks = [[0u8; 16]; LANES];
        for (half, marks) in marks.chunks_mut(16).enumerate() {
            let mut planes = [[0u8; 16]; 16];
            // SAFETY: the target has NEON. Each load and store is of a slice or an array of 16
            // bytes.
            unsafe {
                let mut sums = [vdupq_n_u8(0); 16];
                for &(distance, rank) in steps {
                    let others = &ranks[ranks.len() - distance as usize + 16 * half..][..16];
                    let xors = veorq_u8(vld1q_u8(others.as_ptr()), vdupq_n_u8(rank));
                    let bits =
                        vshlq_u8(vdupq_n_u8(1), vreinterpretq_s8_u8(vandq_u8(xors, vdupq_n_u8(7))));
                    let bytes = vshrq_n_u8::<3>(xors);
                    for (byte, sum) in (0..).zip(&mut sums) {
                        *sum = vorrq_u8(*sum, vandq_u8(vceqq_u8(bytes, vdupq_n_u8(byte)), bits));
                    }
                }
                for (plane, sum) in planes.iter_mut().zip(sums) {
                    vst1q_u8(plane.as_mut_ptr(), sum);
                }
            }
            for (lane, marks) in marks.iter_mut().enumerate() {
                *marks = planes.map(|plane| plane[lane]);
            }
        }
        marks.map(u128::from_le_bytes)
    }
}

#[inline(always)]
fn lane_bits_of_matches<const N: usize>(
    bytes: &[u8; 16],
    wanted: [u8; N],
    floor: u8,
) -> uint8x16_t {
    // SAFETY: the target has NEON, and each load reads the 16 bytes of its array.
    unsafe {
        let bytes = vld1q_u8(bytes.as_ptr());
        let mut found = vcltq_u8(bytes, vdupq_n_u8(floor));
        for byte in wanted {
            found = vorrq_u8(found, vceqq_u8(bytes, vdupq_n_u8(byte)));
        }
        vandq_u8(found, vld1q_u8(LANE_BITS.as_ptr()))
    }
}

#[inline(always)]
pub(crate) fn find_16<const N: usize>(bytes: &[u8; 16], wanted: [u8; N], floor: u8) -> u16 {
    Cpu.find(bytes, wanted, floor) as u16
}

#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    // SAFETY: a prefetch is only a hint, and the reference is valid.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{0}]", in(reg) value, options(nostack, readonly, preserves_flags));
    }
}
