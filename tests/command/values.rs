//! Published figures are from The On-Line Encyclopedia of Integer Sequences (CC BY-SA 4.0), in
//! entries by N. J. A. Sloane and others, after Guy and Smith (1956) and *Winning Ways*.

use crate::scratch::{pipe, run};

#[test]
fn published_values() {
    // A002187 shifted by one length, and A002186.
    for (rules, values) in [
        ("0.07", "00112031103322405223301130211045274011203"),
        ("kayles", "0123143214264127143214674128547218674123"),
    ] {
        for solver in ["auto", "search"] {
            let found = run(&format!(
                "values --rules {rules} --up-to {} --solver {solver}",
                values.len() - 1
            ))
            .column("grundy");
            assert_eq!(found.concat(), values);
        }
    }
}

#[test]
fn published_periods() {
    for (rules, period, last_exception) in [
        ("0.07", 34, 52),           // A002187 shifted by one
        ("0.137", 34, 51),          // A002187
        ("0.77", 12, 70),           // A002186
        ("0.17", 34, 32),           // A071431
        ("0.7777", 24, 141),        // A071074
        ("0.177", 20, 496),         // A071435
        ("0.156", 349, 3478),       // A071472
        ("0.127", 4, 46_577),       // A071464
        ("0.16", 149_459, 105_350), // A071430
    ] {
        let found = run(&format!("values --rules {rules} --up-to 1e12 --period")).ok();
        assert!(found.contains(&format!("\n{rules},{period},{},", last_exception + 1)), "{found}");
    }
}

#[test]
fn a_period_is_claimed_only_once_it_is_proved() {
    // The theorem needs the lengths below 2 * 53 + 2 * 34 + 2.
    assert_eq!(
        run("values --up-to 175 --period").says("period 34 from length 53").column("period"),
        ["34"]
    );
    assert_eq!(
        run("values --up-to 174 --period").says("no period is proved yet").ok(),
        "rules,period,preperiod,searched_to,max_value\n0.07,,,174,9\n"
    );
    assert_eq!(run("values --up-to 28 --period --misere").says("misère").column("period"), [""]);
}

#[test]
fn the_period_of_rings_is_their_own() {
    for rules in ["0.07", "0.77", "0.137", "0.3", "0.17"] {
        let values =
            run(&format!("values --circular --rules {rules} --up-to 1000")).column("grundy");
        let period = (1..)
            .find(|period| (500..900).all(|ring| values[ring] == values[ring + period]))
            .unwrap();
        let start = (0..500)
            .rfind(|&ring| values[ring] != values[ring + period])
            .map_or(0, |ring| ring + 1);
        let found = run(&format!("values --circular --rules {rules} --up-to 1000 --period")).ok();
        assert!(found.contains(&format!("\n{rules},{period},{start},")), "{found}");
    }
}

#[test]
fn values_are_those_of_analyze_under_every_flag() {
    let boards: String = (1..=30).map(|run| "+".repeat(run) + "\n").collect();
    for game in ["0.07", "0.15"].into_iter().flat_map(crate::brute_force::Game::every_way) {
        let values = run(&format!("values --up-to 30 {}", game.flags())).records();
        let analysed = pipe(
            &format!("analyze --keep '' --columns length,outcome,grundy {}", game.flags()),
            &boards,
        )
        .records();
        assert_eq!(values[1..], analysed);
        assert_eq!(values[0]["outcome"], if game.misere { "win" } else { "lose" });
    }
}

#[test]
fn a_scan_of_codes_gives_what_each_gives_alone() {
    let scan =
        |threads| run(&format!("values --period --rules 0.155..0.166 --up-to 8000 -j {threads}"));
    let rows = scan(3).records();
    assert_eq!(rows, scan(1).records());
    assert_eq!(rows.len(), 10, "the range counts in octal");
    for row in &rows {
        let alone = |flag| run(&format!("values --rules {} --up-to 8000 {flag}", row["rules"]));
        assert_eq!(alone("--period").column("period"), [row["period"].clone()]);
        let largest =
            alone("").column("grundy").iter().map(|value| value.parse::<u32>().unwrap()).max();
        assert_eq!(row["max_value"], largest.unwrap().to_string());
        assert!(!row["period"].is_empty() || row["searched_to"] == "8000");
    }
}
