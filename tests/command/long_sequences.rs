//! Long sequences, checkpoints, presentations and genera. The figures for 0.6 are Achim
//! Flammenkamp's, and the values of Grundy's game are OEIS A002188.

use std::collections::{BTreeSet, HashMap};

use crate::scratch::{Scratch, records, run};

#[test]
fn the_rare_runs_of_officers_are_as_published() {
    let rare = run("values --rules 0.6 --up-to 40000 --rare").says("mask").column("length");
    assert_eq!((rare.len(), &rare[rare.len() - 1][..]), (1584, "20627"));
}

#[test]
fn games_that_split_without_flipping_have_values_but_no_boards() {
    assert_eq!(
        run("values --rules grundy --up-to 20").column("grundy").concat(),
        "000102102102132132430"
    );
    // With no other move, a run of n cells lasts n - 1 moves.
    assert_eq!(run("values --rules 4.0 --up-to 6").column("grundy").concat(), "0010101");
    assert_eq!(
        run("values --rules 0.76..4.01 --up-to 900 --period").column("rules"),
        ["0.76", "0.77", "4.0", "4.01"]
    );
    run("values --rules grundy --up-to 3 --period").says("does not cover").ok();
    for words in
        ["analyze --rules 4.07", "show +++ --rules grundy", "census --length 3 --rules 4.3"]
    {
        run(words).fails(2, "no board can show");
    }
}

#[test]
fn records_and_the_b_file_select_from_the_values() {
    let words = "values --rules 0.16 --up-to 20000";
    let values: Vec<u32> =
        run(words).column("grundy").iter().map(|value| value.parse().unwrap()).collect();
    let lines = |separator: &str, keeps: &dyn Fn(usize) -> bool| -> String {
        let runs = (0..values.len()).filter(|&run| keeps(run));
        runs.map(|run| format!("{run}{separator}{}\n", values[run])).collect()
    };
    assert_eq!(run(&format!("{words} --b-file")).ok(), lines(" ", &|_| true));
    let is_record = |run: usize| values[..run].iter().all(|&earlier| earlier < values[run]);
    assert_eq!(
        run(&format!("{words} --records")).ok(),
        format!("length,grundy\n{}", lines(",", &is_record))
    );
    run(&format!("{words} --records --rare")).fails(2, "pass one of them");
}

#[test]
fn the_page_stays_small() {
    let page = run("values --up-to 2000000000 --format html").ok();
    assert!(page.len() < 150_000 && page.contains("period 34 from length 53"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_request_past_the_memory_is_refused_with_what_it_needs() {
    let line = "ulimit -v 1000000; flipgame values --rules 0.6 --up-to 2e9 --period -j 1";
    Scratch::new().shell(line).fails(1, "1,908 MiB");
    run("values --rules 0.6 --up-to 2000000001").fails(1, "2,000,000,000");
}

#[test]
fn a_checkpoint_continues_to_the_same_values_and_is_checked() {
    let scratch = Scratch::new();
    let whole = scratch.run("values --rules 0.6 --up-to 30000 -j 1").ok();
    for up_to in [500, 25_000, 100] {
        let part = scratch.run(&format!("values --rules 0.6 --up-to {up_to} --checkpoint c")).ok();
        assert!(whole.starts_with(&part) && part.lines().count() == up_to + 2);
    }
    assert_eq!(scratch.run("values --rules 0.6 --up-to 30000 --checkpoint c -j 3").ok(), whole);
    scratch.run("values --rules 0.16 --up-to 9 --checkpoint c").fails(1, "\"0.6\"");

    let saved = scratch.bytes("c");
    let mut changed = saved.clone();
    changed[5000] ^= 1;
    let newer = b"{\"format\":\"flipgame values checkpoint\",\"version\":2}\n";
    for (bytes, complaint) in [
        (&changed[..], "damaged"),
        (&saved[..saved.len() - 1], "damaged"),
        (newer, "version 2"),
        (b"length,grundy\n", "not a checkpoint"),
    ] {
        scratch
            .write("c", bytes)
            .run("values --rules 0.6 --up-to 9 --checkpoint c")
            .fails(1, complaint);
        assert_eq!(scratch.bytes("c"), bytes);
    }
}

#[test]
fn a_checkpoint_of_version_1_opens() {
    let mut file = br#"{"format":"flipgame values checkpoint","version":1,"rules":"0.07","values":4,"bytes_per_value":1}"#.to_vec();
    file.extend(b"\n\x00\x00\x01\x01");
    let mut checksum = flate2::Crc::new();
    checksum.update(&file);
    file.extend(checksum.sum().to_le_bytes());
    let found = Scratch::new().write("c", file).run("values --up-to 5 --checkpoint c");
    assert_eq!(found.column("grundy").concat(), "001120");
}

#[cfg(unix)]
#[test]
fn a_killed_run_resumes_to_the_same_bytes() {
    for signal in ["KILL", "TERM"] {
        let scratch = Scratch::new();
        let mut child =
            scratch.command("values --rules 0.6 --up-to 1e8 --checkpoint c").spawn().unwrap();
        scratch.wait_until(|| scratch.path("c").exists());
        scratch.shell(&format!("kill -{signal} {}", child.id())).ok();
        assert!(!child.wait().unwrap().success());
        let header = scratch.bytes("c").split(|&byte| byte == b'\n').next().unwrap().to_vec();
        let saved = serde_json::from_slice::<serde_json::Value>(&header).unwrap()["values"]
            .as_u64()
            .unwrap();
        let words = format!("values --rules 0.6 --up-to {}", saved + 3000);
        assert!(scratch.run(&format!("{words} --checkpoint c")).ok() == scratch.run(&words).ok());
    }
}

#[test]
fn a_quotient_job_at_its_limit_keeps_its_rows() {
    let scratch = Scratch::new();
    scratch
        .run("values --misere --quotient --up-to 30 --max-order 100 -o q.csv")
        .fails(1, "--max-order");
    let kept = scratch.read("q.csv");
    assert!(
        records(&kept).len() > 20
            && run("values --misere --quotient --up-to 30").ok().starts_with(&kept)
    );
}

#[cfg(unix)]
#[test]
fn a_quotient_job_that_is_stopped_keeps_its_rows() {
    let scratch = Scratch::new();
    let mut child =
        scratch.command("values --misere --quotient --up-to 99 -o q.csv").spawn().unwrap();
    scratch.wait_until(|| !scratch.files().is_empty());
    scratch.shell(&format!("kill -TERM {}", child.id())).ok();
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert!(scratch.read("q.csv").starts_with("length,outcome,order,losing_elements\n"));
}

#[test]
fn the_presentation_of_kayles_multiplies_out_to_its_quotient() {
    #[derive(serde::Deserialize)]
    struct Presentation {
        generators: Vec<char>,
        relations: Vec<[String; 2]>,
        losing: BTreeSet<String>,
        runs: Vec<String>,
    }
    let json = run("values --misere --presentation --rules kayles --up-to 200").ok();
    let Presentation { generators, relations, losing, runs } = serde_json::from_str(&json).unwrap();
    let divided = |word: &str, factor: &str| {
        factor.chars().try_fold(word.to_string(), |rest, letter| {
            rest.contains(letter).then(|| rest.replacen(letter, "", 1))
        })
    };
    let reduced = |mut word: String| {
        while let Some(shorter) =
            relations.iter().find_map(|[from, to]| Some(divided(&word, from)? + to))
        {
            word = shorter;
        }
        let mut letters: Vec<_> = word.chars().collect();
        letters.sort_unstable();
        String::from_iter(letters)
    };
    let (mut elements, mut open) = (BTreeSet::from([String::new()]), vec![String::new()]);
    while let Some(word) = open.pop() {
        let products = generators.iter().map(|letter| reduced(format!("{word}{letter}")));
        open.extend(products.filter(|product| elements.insert(product.clone())));
    }
    assert_eq!((elements.len(), losing.len()), (40, 9));
    let pairs = || (1..14).flat_map(|a| (1..14).map(move |b| (a, b)));
    let boards: String =
        pairs().map(|(a, b)| format!("{}-{}\n", "+".repeat(a), "+".repeat(b))).collect();
    let searched = crate::scratch::pipe(
        "analyze --misere --rules kayles --solver search --columns outcome",
        boards,
    );
    for ((a, b), outcome) in pairs().zip(searched.column("outcome")) {
        assert_eq!(
            losing.contains(&reduced(runs[a].clone() + &runs[b])),
            outcome == "lose",
            "{a} and {b}"
        );
    }
}

/// The misère value of a Flip Game board, as bits, beside Nim heaps of size two and of size one.
fn with_heaps(position: (u32, u32, u32), known: &mut HashMap<(u32, u32, u32), u32>) -> u32 {
    if let Some(&value) = known.get(&position) {
        return value;
    }
    let (board, twos, ones) = position;
    let flips = (0..31).filter(|start| board >> start & 3 == 3);
    let mut next: Vec<_> = flips.map(|start| (board ^ 3 << start, twos, ones)).collect();
    next.extend(
        twos.checked_sub(1)
            .into_iter()
            .flat_map(|fewer| [(board, fewer, ones), (board, fewer, ones + 1)]),
    );
    next.extend(ones.checked_sub(1).map(|fewer| (board, twos, fewer)));
    let seen: BTreeSet<_> = next.into_iter().map(|next| with_heaps(next, known)).collect();
    let value =
        if seen.is_empty() { 1 } else { (0..).find(|value| !seen.contains(value)).unwrap() };
    known.insert(position, value);
    value
}

#[test]
fn the_genus_agrees_with_brute_force() {
    let (genera, mut known) =
        (run("values --misere --genus --up-to 15").column("genus"), HashMap::new());
    assert_eq!([&genera[0], &genera[10]], ["0^120", "3^1431"]);
    for ((cells, genus), normal) in (0..).zip(genera).zip(run("values --up-to 15").column("grundy"))
    {
        let mut values: Vec<_> =
            (0..9).map(|twos| with_heaps(((1 << cells) - 1, twos, 0), &mut known)).collect();
        while matches!(values[..], [.., earlier, _, last] if earlier == last) {
            values.pop();
        }
        assert_eq!(
            genus,
            format!("{normal}^{}", String::from_iter(values.iter().map(u32::to_string)))
        );
    }
}
