//! Divides a count among lengths and splits, and passes on what a length cannot supply.

use crate::base::Result;

/// Units for each length, and within it for each split. A unit is a board, or a balanced pair.
pub(super) type UnitGrid = Vec<Vec<u64>>;

pub(super) trait Supply {
    /// Gets ready to supply `wanted`, and returns as much of it as it can.
    fn provide(&mut self, wanted: &UnitGrid) -> Result<UnitGrid>;
}

pub(super) enum QuotaResult {
    /// The units, and the lengths that ran out, by index.
    Met(UnitGrid, Vec<usize>),
    /// All lengths together hold only `available` of a split's quota.
    Short { split: usize, available: u64 },
}

/// Each round that falls short lowers a cap permanently, so the rounds come to an end.
pub(super) fn distribute(
    lengths: usize,
    quotas: &[u64],
    supply: &mut impl Supply,
) -> Result<QuotaResult> {
    let mut caps = vec![vec![u64::MAX; lengths]; quotas.len()];
    loop {
        // The splits with the least choice go first, and the others even the lengths out.
        let mut order: Vec<_> = (0..quotas.len()).collect();
        order.sort_by_key(|&split| caps[split].iter().filter(|&&cap| cap == u64::MAX).count());
        let (mut wanted, mut totals) = (vec![vec![0; quotas.len()]; lengths], vec![0; lengths]);
        for split in order {
            let available = caps[split].iter().copied().fold(0, u64::saturating_add);
            if available < quotas[split] {
                return Ok(QuotaResult::Short { split, available });
            }
            for (length, units) in
                level_up(&totals, &caps[split], quotas[split]).into_iter().enumerate()
            {
                wanted[length][split] = units;
                totals[length] += units;
            }
        }
        let provided = supply.provide(&wanted)?;
        if provided == wanted {
            let ran_out =
                (0..lengths).filter(|&length| caps.iter().any(|caps| caps[length] < u64::MAX));
            return Ok(QuotaResult::Met(wanted, ran_out.collect()));
        }
        for (length, (provided, wanted)) in provided.iter().zip(&wanted).enumerate() {
            for split in (0..quotas.len()).filter(|&split| provided[split] < wanted[split]) {
                caps[split][length] = provided[split];
            }
        }
    }
}

/// Adds `units` to the lowest `totals` first, so that they become even, but no more than its cap to
/// any.
fn level_up(totals: &[u64], caps: &[u64], units: u64) -> Vec<u64> {
    let at_level = |level: u64| {
        totals.iter().zip(caps).map(move |(&total, &cap)| level.saturating_sub(total).min(cap))
    };
    let (mut level, mut too_high) = (0, totals.iter().max().unwrap_or(&0) + units + 1);
    while too_high - level > 1 {
        let middle = level.midpoint(too_high);
        if at_level(middle).fold(0, u64::saturating_add) <= units {
            level = middle
        } else {
            too_high = middle
        }
    }
    let mut added: Vec<_> = at_level(level).collect();
    let with_room: Vec<_> =
        at_level(level + 1).enumerate().filter(|&(index, more)| more > added[index]).collect();
    let rest = units - added.iter().sum::<u64>();
    for unit in 0..rest {
        added[with_room[(unit * with_room.len() as u64 / rest) as usize].0] += 1;
    }
    added
}
