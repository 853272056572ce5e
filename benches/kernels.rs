//! The kernels on random boards of 64 cells. Each checks its answer against plain code.

use divan::counter::ItemsCount;
use divan::{Bencher, black_box};
use flipgame::Board;
use flipgame::internal::kernels;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const BOARDS: usize = 100_000;

fn main() {
    divan::main();
}

fn masks() -> Vec<u64> {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    (0..BOARDS).map(|_| rng.next_u64()).collect()
}

fn boards() -> Vec<[u8; 64]> {
    let spell = |mask: u64| std::array::from_fn(|cell| b"-+"[(mask >> cell & 1) as usize]);
    masks().into_iter().map(spell).collect()
}

fn run(bencher: Bencher, plain: fn(&str) -> usize, kernel: impl Fn() -> u64 + Sync) {
    let expected: usize = boards().iter().map(|board| plain(str::from_utf8(board).unwrap())).sum();
    bencher.counter(ItemsCount::new(BOARDS)).bench(|| assert_eq!(kernel(), expected as u64));
}

#[divan::bench]
fn text_to_mask(bencher: Bencher) {
    let boards = boards();
    run(bencher, |board| board.matches('+').count(), || kernels::plus_cells(black_box(&boards)));
}

#[divan::bench]
fn longest_run(bencher: Bencher) {
    let masks = masks();
    let plain = |board: &str| board.split('-').map(str::len).max().unwrap();
    run(bencher, plain, || kernels::longest_runs(black_box(&masks)));
}

#[divan::bench]
fn grundy_of_mask(bencher: Bencher) {
    let (masks, kernel) = (masks(), kernels::grundy_values());
    let plain = |board: &str| board.parse::<Board>().unwrap().grundy().get() as usize;
    run(bencher, plain, || kernel(black_box(&masks)));
}

#[divan::bench]
fn general_move_generator(bencher: Bencher) {
    let boards = boards();
    let plain = |board: &str| board.as_bytes().windows(2).filter(|pair| pair == b"++").count();
    run(bencher, plain, || kernels::general_moves(black_box(&boards)));
}
