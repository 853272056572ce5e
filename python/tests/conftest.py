import csv
import io
import re
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = Path(sys.executable).with_name("flipgame")


def run(*words):
    return subprocess.run([COMMAND, *words], check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="session")
def command():
    """Runs the command that the wheel installed, and returns its output."""
    return run


@pytest.fixture(scope="session")
def all_columns():
    listing = run("analyze", "--help").split("Columns (")[1]
    return re.findall(r"^  [*+ ] (\w+)  ", listing, re.MULTILINE)


@pytest.fixture(scope="session")
def boards_file(tmp_path_factory):
    """Boards on both sides of 64 cells, some with counts past 64 bits."""
    path = tmp_path_factory.mktemp("boards") / "boards.csv"
    words = "generate --length 1..80 --count 1200 --seed 7 --density 0.6 -o"
    run(*words.split(), path)
    return path


@pytest.fixture(scope="session")
def expected(boards_file, all_columns):
    """Every column of those boards, as the command writes it to CSV."""
    text = run("analyze", boards_file, "--columns", ",".join(all_columns))
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="session")
def as_text():
    """Spells typed rows as CSV spells them."""

    def spell(value):
        if isinstance(value, float):
            return f"{value:.9f}"
        if isinstance(value, str | int):
            return str(value)
        return "" if value is None else " ".join(map(spell, value))

    return lambda rows: [{name: spell(value) for name, value in row.items()} for row in rows]


@pytest.fixture(scope="session")
def docs():
    """Gives the code blocks of one language in a page of the docs."""

    def blocks(page, language):
        text = (Path(__file__).parents[2] / "docs" / page).read_text()
        return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)

    return blocks
