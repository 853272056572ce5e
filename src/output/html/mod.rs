//! The report: one page that needs no network and no script.

mod chart;
mod stats;

use std::borrow::Cow;

use crate::error::{counted, grouped, printable};
use crate::game::Variant;
use chart::{Height, chart};
pub(crate) use stats::{Distributions, Stats};

/// A longer table makes a browser crawl. The page says how many groups it leaves out.
const MAX_TABLE_ROWS: usize = 5000;

/// The only way by which users' text gets into the page.
fn escaped(text: &str) -> String {
    let entities = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#39;")];
    entities.iter().fold(printable(text), |text, (c, entity)| text.replace(*c, entity))
}

fn percent(share: Option<f64>) -> String {
    share.map_or("–".into(), |share| format!("{:.1}%", 100.0 * share))
}

fn figures(stats: &Stats) -> [(&'static str, String); 7] {
    [
        ("boards", grouped(stats.boards)),
        ("wins", grouped(stats.wins)),
        ("losses", grouped(stats.losses())),
        ("win rate", percent(stats.win_rate())),
        ("without a move", grouped(stats.terminal)),
        ("mean moves", stats.mean_moves().map_or("–".into(), |mean| format!("{mean:.2}"))),
        ("most moves", grouped(stats.max_moves)),
    ]
}

pub(crate) fn page(
    variant: &Variant,
    by: &str,
    groups: &[(Cow<str>, Stats)],
    distributions: &Distributions,
    rejected: u64,
) -> String {
    let mut total = Stats::default();
    groups.iter().for_each(|group| total.absorb(group.1));
    let cards = figures(&total)[..6]
        .iter()
        .map(|(name, value)| format!("<div><dt>{name}</dt><dd>{value}</dd></div>"))
        .collect::<String>();
    let charts = [
        chart("Win rate by length", "length", &distributions.by_length, Height::WinRate),
        chart("Move counts", "legal moves", &distributions.by_moves, Height::Boards),
        chart("Grundy values", "Grundy value", &distributions.by_grundy, Height::Boards),
    ]
    .concat();
    let heads = figures(&total).map(|(name, _)| format!("<th scope=\"col\">{name}</th>")).concat();
    let row = |(name, stats): &(Cow<str>, Stats)| {
        let cells = figures(stats).map(|(_, value)| format!("<td>{value}</td>")).concat();
        format!("<tr><th scope=\"row\">{}</th>{cells}</tr>\n", escaped(name))
    };
    let rows: String = groups.iter().take(MAX_TABLE_ROWS).map(row).collect();
    let left_out = match groups.len().saturating_sub(MAX_TABLE_ROWS) {
        0 => String::new(),
        more => format!(
            "<p>{} not shown; CSV output holds them all.</p>",
            counted(more as u64, "more group")
        ),
    };
    let rejected = if rejected > 0 {
        format!(" {} set aside.", counted(rejected, "bad row"))
    } else {
        String::new()
    };
    let (by, style) = (escaped(by), include_str!("report.css"));
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>flipgame report</title>
<style>
{style}</style>
</head>
<body>
<h1>flipgame report</h1>
<p>Rules {variant}. A win is one for the player to move, when both play perfectly.{rejected}</p>
<dl>{cards}</dl>
<div class="charts">
{charts}</div>
<section><h2>Boards by {by}</h2><div class="scroll" tabindex="0"><table>
<thead><tr><th scope="col">{by}</th>{heads}</tr></thead>
<tbody>
{rows}</tbody></table></div>{left_out}</section>
</body>
</html>
"#
    )
}
