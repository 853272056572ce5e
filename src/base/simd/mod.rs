//! The vector kernels. Each file has all of them for one kind of processor, and `portable` is their
//! plain twin.
//!
//! | kernel | what it does |
//! |---|---|
//! | `tuned` | runs a closure, compiled for the best instruction set of this CPU. Only code that is inlined into it gains, so mark it and what it calls `#[inline(always)]` |
//! | `find_16`, `Cpu::find` | bit `i` tells whether byte `i` is one of `wanted`, or is below `floor` |
//! | `Cpu::mark_ranks` | see `portable::mark_ranks` |
//! | `Half` | half a window, as a type that stays in registers |

#[cfg_attr(not(feature = "portable-kernels"), allow(dead_code))]
mod portable;

cfg_select! {
    feature = "portable-kernels" => {
        pub(crate) use portable::*;
    }
    target_arch = "x86_64" => {
        mod x86;
        pub(crate) use x86::*;
    }
    all(target_arch = "aarch64", target_endian = "little", target_feature = "neon") => {
        mod neon;
        pub(crate) use neon::*;
    }
    _ => {
        pub(crate) use portable::*;
    }
}

pub(crate) use portable::LANES;

/// Bytes that a kernel may read past the text it is asked about.
pub(crate) const WINDOW: usize = 64;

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
    fn every_cpu_finds_the_same_bytes_in_every_lane() {
        for (byte, lane) in (0..=u8::MAX).flat_map(|byte| (0..WINDOW).map(move |lane| (byte, lane)))
        {
            let mut bytes = [b'a'; WINDOW];
            bytes[lane] = byte;
            let expected = u64::from(byte == b';' || byte == b'"' || byte < b' ') << lane;
            assert_eq!(portable::Cpu::ANY.find(&bytes, *b";\"", b' '), expected);
            assert_eq!(Cpu::ANY.find(&bytes, *b";\"", b' '), expected);
            assert_eq!(tuned(|cpu| cpu.find(&bytes, *b";\"", b' ')), expected);
            let half: [u8; 32] = window_of(&bytes);
            assert_eq!(tuned(|cpu| cpu.find(&half, *b";\"", b' ')), expected & low_bits(32));
            assert_eq!(find_16(&window_of(&bytes), *b";\"", b' '), expected as u16);
        }
    }

    #[test]
    fn every_cpu_marks_the_same_ranks_at_every_boundary() {
        let ranks: Vec<u8> = (0..=u8::MAX).collect();
        for rank in [0, 1, 7, 8, 63, 64, 127, 128, 255] {
            for distance in LANES as u32..=256 {
                let steps = [(distance, rank), (256, 3)];
                assert_eq!(
                    tuned(|cpu| cpu.mark_ranks(&ranks, &steps)),
                    portable::mark_ranks(&ranks, &steps)
                );
            }
        }
    }

    #[test]
    fn the_xor_scan_finds_a_value_at_any_index() {
        for place in 0..300 {
            let (mut left, right) = ([5; 300], [3; 300]);
            left[place] = 512;
            assert!(tuned(|_| scan_for_xor(&left, &right, 515).0));
            assert!(!tuned(|_| scan_for_xor(&left, &right, 514).0));
        }
    }
}
