//! Polynomials in the number of plies.

use super::count::Count;

/// Entry `k` counts something that has `k` plies.
pub(super) type ByPlies = Vec<Count>;

/// The games on two boards side by side: `i` and `j` plies interleave in `C(i + j, j)` ways.
pub(super) fn interleave(a: &ByPlies, b: &ByPlies, binomials: &mut Vec<Vec<Count>>) -> ByPlies {
    let (long, short) = if a.len() < b.len() { (b, a) } else { (a, b) };
    binomials.resize(binomials.len().max(short.len()), vec![Count::ONE]);
    for (j, row) in binomials.iter_mut().enumerate().take(short.len()) {
        for i in row.len()..long.len() {
            row.push(row[i - 1].scaled(i + j, i));
        }
    }
    convolve(long, short, |i, j| &(&short[j] * &binomials[j][i]) * &long[i])
}

/// Entry `k` sums `term(i, j)` over `i + j = k`, where neither factor is 0.
fn convolve(a: &ByPlies, b: &ByPlies, term: impl Fn(usize, usize) -> Count) -> ByPlies {
    let first_nonzero =
        |counts: &ByPlies| counts.iter().take_while(|&count| *count == Count::ZERO).count();
    let (mut sums, first_j) = (vec![Count::ZERO; a.len() + b.len() - 1], first_nonzero(b));
    for i in first_nonzero(a)..a.len() {
        for j in first_j..b.len() {
            sums[i + j] += &term(i, j);
        }
    }
    sums
}

/// Adds the sequences that begin with one of some moves, and go on as `rest` does.
pub(super) fn add_after_moves(counts: &mut ByPlies, moves: usize, rest: &ByPlies) {
    counts.resize(counts.len().max(rest.len() + 1), Count::ZERO);
    for (sum, count) in counts[1..].iter_mut().zip(rest) {
        *sum += &(count * &moves.into());
    }
}

pub(super) fn product(one: &ByPlies, other: &ByPlies) -> ByPlies {
    convolve(one, other, |i, j| &one[i] * &other[j])
}
