//! Intervals and estimates for scores. `docs/grading.md` names the methods.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// The 97.5% quantile of the normal distribution.
const Z: f64 = 1.959_963_984_540_054;

/// A 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

/// The Wilson score interval of a share among independent trials.
pub(crate) fn wilson(successes: f64, trials: f64) -> Interval {
    let centre = successes + Z * Z / 2.0;
    let spread = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
    Interval {
        low: ((centre - spread) / (trials + Z * Z)).max(0.0),
        high: ((centre + spread) / (trials + Z * Z)).min(1.0),
    }
}

/// The rows of one cluster, and the sum of a figure over them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cluster {
    pub(crate) rows: f64,
    pub(crate) sum: f64,
}

/// A mean over rows that are dependent within each cluster.
pub(crate) struct ClusteredMean {
    pub(crate) mean: f64,
    rows: f64,
    /// The number of equal clusters that would be as informative (Kish's effective count).
    effective_clusters: f64,
    /// Half the width of the interval, from the jackknife that leaves out one cluster at a time.
    margin: f64,
}

impl ClusteredMean {
    /// `None` without rows.
    pub(crate) fn of(clusters: &[Cluster]) -> Option<Self> {
        let total = |figure: &dyn Fn(&Cluster) -> f64| clusters.iter().map(figure).sum::<f64>();
        let rows = Some(total(&|cluster| cluster.rows)).filter(|&rows| rows > 0.0)?;
        let mean = total(&|cluster| cluster.sum) / rows;
        let effective_clusters = rows * rows / total(&|cluster| cluster.rows * cluster.rows);
        let variance =
            total(&|cluster| ((cluster.sum - mean * cluster.rows) / (rows - cluster.rows)).powi(2));
        let margin = match clusters.len() {
            1 => f64::INFINITY,
            _ => student_t((effective_clusters - 1.0).max(1.0)) * variance.sqrt(),
        };
        Some(Self { mean, rows, effective_clusters, margin })
    }

    /// For a share: Wilson's interval, for as many independent rows as would give the same margin.
    ///
    /// That number is at least the effective clusters, as if each were a single trial. A few
    /// clusters may agree by luck, so it is at most their square.
    pub(crate) fn share_interval(&self) -> Interval {
        let (mean, clusters) = (self.mean, self.effective_clusters);
        let spread = mean * (1.0 - mean);
        let trials = if spread > 0.0 { spread * (Z / self.margin).powi(2) } else { 0.0 };
        let trials = trials.min(self.rows).min(clusters * clusters).max(clusters);
        let Interval { low, high } = wilson(mean * trials, trials);
        // However well the clusters agree, this share of all clusters may be unlike any that was
        // met.
        let unseen = Z * Z / (clusters + Z * Z);
        Interval {
            low: low.min(mean * (1.0 - unseen)),
            high: high.max(mean + (1.0 - mean) * unseen),
        }
    }

    /// For a difference of two shares. It allows for about one more cluster that disagrees, so that
    /// a few clusters that all agree do not give an interval of no width.
    pub(crate) fn difference_interval(&self) -> Interval {
        let margin = self.margin.hypot(Z / (self.effective_clusters + 2.0));
        Interval { low: (self.mean - margin).max(-1.0), high: (self.mean + margin).min(1.0) }
    }
}

/// The 97.5% quantile of Student's t.
fn student_t(freedom: f64) -> f64 {
    // From here on the quantile changes by less than 0.00003, and the library loses precision.
    let freedom = freedom.min(100_000.0);
    StudentsT::new(0.0, 1.0, freedom).expect("there is a degree of freedom").inverse_cdf(0.975)
}

/// The unbiased estimate that some of `k` samples is correct: 1 - C(n - c, k) / C(n, k).
pub(crate) fn pass_at(k: u64, samples: u64, correct: u64) -> Option<f64> {
    let all_wrong = (0..k)
        .map(|drawn| (samples - correct).saturating_sub(drawn) as f64 / (samples - drawn) as f64);
    (k <= samples).then(|| 1.0 - all_wrong.product::<f64>())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::mix;

    #[test]
    fn quantiles_and_estimates_match_their_tables() {
        for (freedom, quantile) in
            [(1.0, 12.706), (1.5, 6.017), (2.0, 4.303), (10.0, 2.228), (100.0, 1.984), (1e9, 1.960)]
        {
            assert!((student_t(freedom) - quantile).abs() < 0.001, "{freedom}");
        }
        assert_eq!(
            [pass_at(2, 4, 1), pass_at(2, 4, 3), pass_at(5, 4, 3)],
            [Some(0.5), Some(1.0), None]
        );
    }

    /// A player knows a game or does not. A fifth of its answers are flipped, so the truth is 0.38.
    #[test]
    fn the_clustered_interval_holds_the_truth_where_the_plain_one_does_not() {
        let mut state = 0;
        let mut uniform = || {
            state += 1;
            mix(state) as f64 / u64::MAX as f64
        };
        let even = |_| 20;
        let falling = |game: usize| 1 + 600 / (game + 1);
        let one_giant = |game: usize| if game == 0 { 1000 } else { 5 };
        let sizes: [&dyn Fn(usize) -> usize; 3] = [&even, &falling, &one_giant];
        for (games, size) in [10, 60].into_iter().flat_map(|games| sizes.map(|size| (games, size)))
        {
            let (mut clustered, mut plain) = (0, 0);
            for _ in 0..300 {
                let clusters: Vec<_> = (0..games)
                    .map(|game| {
                        let skill = if uniform() < 0.3 { 0.8 } else { 0.2 };
                        let correct = (0..size(game)).filter(|_| uniform() < skill).count();
                        Cluster { rows: size(game) as f64, sum: correct as f64 }
                    })
                    .collect();
                let mean = ClusteredMean::of(&clusters).unwrap();
                let holds = |interval: Interval| {
                    usize::from((interval.low..=interval.high).contains(&0.38))
                };
                clustered += holds(mean.share_interval());
                plain += holds(wilson(mean.mean * mean.rows, mean.rows));
            }
            assert!(
                clustered >= 270 && plain < 240,
                "{games} games: {clustered} and {plain} of 300"
            );
        }
    }
}
