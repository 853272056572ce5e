"""The search, quotients and the census, and value sequences beside ogsolve."""

import re
import shutil

from harness import Bench, Command, duration, output_of, ratio, require, say, seconds, table

HEADS = ["work", "time", "peer", "faster than it", "peak memory"]


def last_cells(csv: str) -> list[str]:
    return [line.rsplit(",", 1)[1] for line in csv.splitlines()[1:]]


def row(bench: Bench, title: str, ours: Command, peer_name: str, peer: Command | None) -> list[str]:
    say(f"timing {title}")
    times = bench.race({"flipgame": ours} | ({"peer": peer} if peer else {}))
    faster = ratio(times, "peer", "flipgame") if peer_name else ""
    return [title, duration(times["flipgame"]), peer_name, faster, bench.peak_memory(ours)]


def compared(bench: Bench, title: str, words: str, other: str, base: str) -> list[str]:
    say(f"timing {title}")
    times = bench.race({"ours": bench.command(words), "base": bench.command(other)})
    share = f"{ratio(times, 'ours', 'base')} the time of {base}"
    return [title, duration(times["ours"]), share, bench.peak_memory(bench.command(words))]


def on_two_threads(bench: Bench, title: str, words: str) -> list[str]:
    return compared(bench, title, f"{words} -j 2", f"{words} -j 1", "one thread")


def alone(bench: Bench, title: str, words: str, ending: str = "") -> list[str]:
    """`ending` is the published result."""
    say(f"timing {title}")
    command = bench.command(words, "-o", bench.out)
    time = bench.race({"ours": command})["ours"]
    peak = bench.peak_memory(command, keeps_output=True)
    require(bench.out.read_text().endswith(f"{ending}\n"), f"{title} is not as published")
    return [title, duration(time), "", peak]


def theory(bench: Bench) -> None:
    hard, long = bench.work / "hard.csv", bench.work / "long.csv"
    seconds(bench.command("generate --seed 1 --count 3000 --length 96 --density 0.97 -o", hard))
    remoteness = f"analyze {hard} --columns remoteness --search-limit 1e10"
    rows = [on_two_threads(bench, "remoteness of 3,000 dense boards of 96 cells", remoteness)]
    for rules in ["0.07", "kayles"]:
        normal = f"analyze {long} --rules {rules} --columns outcome"
        title = f"misère outcomes on `long`, {rules}"
        rows.append(compared(bench, title, f"{normal} --misere", normal, "normal play"))
    scan = "values --period --rules 0.001..0.777 --up-to 20000"
    rows += [
        alone(
            bench, "the quotient of 0.07 to 33", "values --misere --quotient --up-to 33", ",638,109"
        ),
        alone(
            bench, "`census --length 1..1000 --by grundy`", "census --length 1..1000 --by grundy"
        ),
        alone(bench, "the census of 10,000 cells", "census --length 10000 --by grundy"),
        on_two_threads(bench, "the periods of 511 codes to 20,000", scan),
    ]
    table("Search, quotients and census", ["work", "time", "compared", "peak memory"], rows)


def long_periods(bench: Bench) -> None:
    rows = []
    for rules, period in [
        ("0.376", "4,2268248"),
        ("0.354", "1180,10061916"),
        ("0.454", "60620715,160949019"),
    ]:
        words = f"values --period --rules {rules} --up-to 2e9"
        rows.append(alone(bench, f"the period of {rules}", words, period))
    officers = "values --period --rules 0.6 --up-to 3000000"
    rows.append(on_two_threads(bench, "values of 0.6 to 3,000,000", officers))
    table("Long sequences", ["work", "time", "compared", "peak memory"], rows)


def values(bench: Bench) -> None:
    ogsolve = shutil.which("ogsolve")
    if not ogsolve:
        say("skipped ogsolve: not found (cargo install ogsolve)")
    rows = []
    for rules, up_to, method in [
        ("0.6", 1_000_000, "rc2s"),
        ("0.007", 100_000, "naive"),
        ("0.16", 510_000, "rc"),
        ("0.56", 660_000, "rc"),
    ]:
        flag = "--period" if method == "rc" else ""
        ours = bench.command(f"values --rules {rules} --up-to {up_to} {flag}")
        peer: Command | None = [ogsolve, "-m", method, "-n", str(up_to), rules] if ogsolve else None
        if peer and flag:
            found = re.search(r"period of length (\d+) and pre-period (\d+)", output_of(peer))
            period = tuple(output_of(ours).split()[1].split(",")[1:])
            require(found is not None and found.groups() == period, f"another period for {rules}")
        elif peer:
            printed = re.findall(r"^ nimbers: (.*)$", output_of([*peer, "-p"]), re.MULTILINE)
            same = " ".join(printed).split() == last_cells(output_of(ours))
            require(same, f"ogsolve finds other values for {rules}")
        title = f"the period of {rules}" if flag else f"values of {rules} to {up_to:,}"
        rows.append(row(bench, title, ours, f"`ogsolve -m {method}`", peer))
    table("Value sequences", HEADS, rows)


def long_misere_boards(bench: Bench) -> None:
    """How many of 200 dense boards get a verdict. Each time includes building the quotient."""
    boards, rejects, rows = bench.work / "dense.csv", bench.work / "rejects.csv", []
    for cells, density in [(200, 0.9), (500, 0.85), (500, 0.9), (1000, 0.85)]:
        say(f"timing misère boards of {cells} cells")
        words = f"generate --seed 1 --count 200 --length {cells} --density {density} -o"
        seconds(bench.command(words, boards))
        row = [f"{cells:,}", str(density)]
        for column in ["outcome", "winning_starts"]:
            words = f"analyze --misere --columns {column} -j 1 --rejects"
            taken = seconds(bench.command(words, rejects, boards, "-o", bench.out))
            row += [str(len(bench.out.read_text().splitlines()) - 1), duration(taken)]
        rows.append(row)
    heads = ["cells", "`--density`", "outcomes", "time", "winning moves", "time"]
    table("Long boards in misère play", heads, rows)
