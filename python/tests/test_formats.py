"""The same boards give the same values every way, and other engines share our Parquet."""

import datetime
import decimal
import json
import os
import struct
import subprocess
import uuid

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import flipgame


def test_json_lines_parquet_and_python_agree_with_csv(
    command, boards_file, all_columns, expected, as_text, tmp_path
):
    assert len(all_columns) == 31
    assert max(int(row["game_count"]) for row in expected) > 2**64
    words = ["analyze", boards_file, "--columns", ",".join(all_columns)]
    lines = command(*words, "--format", "jsonl").splitlines()
    assert as_text(map(json.loads, lines)) == expected

    path = tmp_path / "results.parquet"
    command(*words, "-o", path)
    assert as_text(pq.read_table(path).to_pylist()) == expected
    assert as_text(pl.read_parquet(path).to_dicts()) == expected
    assert as_text(pa.table(duckdb.read_parquet(str(path))).to_pylist()) == expected

    table = pa.csv.read_csv(boards_file)
    assert as_text(flipgame.analyze(table, columns=all_columns).to_pylist()) == expected
    quick = as_text(flipgame.analyze(table, solve=True).to_pylist())
    assert quick == [{name: row[name] for name in quick[0]} for row in expected]


def with_type(board_type):
    def write(table, path, compression):
        boards = table["board"].cast(board_type)
        pq.write_table(
            table.set_column(1, "board", boards), path, compression=compression, row_group_size=500
        )

    return write


WRITERS = {
    "string": with_type(pa.string()),
    "large": with_type(pa.large_string()),
    "view": with_type(pa.string_view()),
    "binary": with_type(pa.binary()),
    "dictionary": with_type(pa.dictionary(pa.int32(), pa.string())),
    "polars": lambda table, path, how: pl.DataFrame(table).write_parquet(path, compression=how),
    "duckdb": lambda table, path, how: duckdb.from_arrow(table).write_parquet(
        str(path), compression=how
    ),
}


@pytest.mark.parametrize("compression", ["snappy", "zstd"])
@pytest.mark.parametrize("writer", WRITERS)
def test_we_read_their_files(command, boards_file, writer, compression, tmp_path):
    theirs, ours = tmp_path / "theirs.parquet", tmp_path / "ours.parquet"
    WRITERS[writer](pa.csv.read_csv(boards_file), theirs, compression)
    wanted = command("analyze", boards_file, "--solve")
    assert command("analyze", theirs, "--solve") == wanted
    command("analyze", theirs, "--solve", "-o", ours)
    carried, original = pq.read_table(ours, columns=["id", "board"]), pq.read_table(theirs)
    assert carried.schema.types == original.schema.types
    assert carried.to_pylist() == original.to_pylist()


def test_carried_columns_keep_their_types(command, tmp_path):
    table = pa.table(
        {
            "board": ["+++", " +- "],
            "when": [datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone.utc), None],
            "price": [decimal.Decimal("-1.50"), None],
            "ratio": [float("nan"), 0.5],
            "tags": [["a", 'b"'], []],
            "flag": [True, None],
        }
    )
    source, target = tmp_path / "in.parquet", tmp_path / "out.parquet"
    pq.write_table(table, source)
    command("analyze", source, "--per-move", "--rules", "flip", "-o", target)
    result = pq.read_table(target)
    assert result.schema.types[:6] == pq.read_schema(source).types
    assert result["board"].to_pylist() == ["+++", "+++", "+-"]
    assert result["tags"].to_pylist() == [["a", 'b"'], ["a", 'b"'], []]
    assert result["move_start"].to_pylist() == [0, 1, None]
    metadata = pq.read_metadata(target).metadata
    assert metadata[b"flipgame.rules"] == b"0.07"
    assert metadata[b"flipgame.version"].decode() == flipgame.__version__

    assert command("analyze", source, "--columns", "length", "--format", "jsonl").splitlines() == [
        '{"board":"+++","when":"2020-01-02T00:00:00Z","price":-1.50,"ratio":"NaN",'
        '"tags":["a","b\\""],"flag":true,"length":3}',
        '{"board":"+-","when":null,"price":null,"ratio":0.5,"tags":[],"flag":null,"length":2}',
    ]


def test_named_time_zones_are_kept_in_parquet_and_utc_in_text(command, tmp_path):
    paris = pa.timestamp("ms", "Europe/Paris")
    nested = pa.array([[{"at": 0}]], pa.list_(pa.struct({"at": paris})))
    table = pa.table({"board": ["++"], "at": pa.array([0], paris), "log": nested})
    source, target = tmp_path / "in.parquet", tmp_path / "out.parquet"
    pq.write_table(table, source)
    command("analyze", source, "-o", target)
    assert pq.read_table(target, columns=table.column_names).equals(table)
    row = json.loads(command("analyze", source, "--format", "jsonl"))
    assert (row["at"], row["log"]) == ("1970-01-01T00:00:00Z", [{"at": "1970-01-01T00:00:00Z"}])


def test_a_null_board_is_a_bad_row(command, tmp_path):
    source, rejects = tmp_path / "in.parquet", tmp_path / "rejects.csv"
    pq.write_table(pa.table({"id": [1, 2, 3], "board": ["++", None, "--"]}), source)
    with pytest.raises(subprocess.CalledProcessError) as failure:
        command("analyze", source)
    assert failure.value.returncode == 1
    assert 'row 2, column "board": the board is missing' in failure.value.stderr
    kept = command("analyze", source, "--columns", "grundy", "--rejects", rejects)
    assert kept == "id,board,grundy\n1,++,1\n3,--,0\n"
    assert ',2,the board is missing,"{""id"":2,""board"":null}"' in rejects.read_text()


def carried(command, tmp_path, write):
    """The paths of a file that `write` makes, and of its analysis."""
    source, target = tmp_path / "in.parquet", tmp_path / "out.parquet"
    write(source)
    command("analyze", source, "--columns", "grundy", "-o", target)
    return source, target


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (pa.array([datetime.datetime(9999, 12, 31)]), {"use_deprecated_int96_timestamps": True}),
        (pa.array([datetime.date(2020, 1, 2)], pa.date64()), {}),
        (pa.array(["{}"], pa.json_()), {}),
        (pa.array([uuid.UUID(int=5).bytes], pa.uuid()), {}),
        (pa.array([True]).dictionary_encode(), {"compression": "brotli"}),
        (pa.array([1], pa.timestamp("s", "Asia/Tokyo")), {}),
    ],
)
def test_pyarrow_reads_back_what_it_wrote(command, tmp_path, values, options):
    table = pa.table({"board": ["++"], "x": values})
    paths = carried(command, tmp_path, lambda path: pq.write_table(table, path, **options))
    before, after = (pq.read_table(path, coerce_int96_timestamp_unit="us")["x"] for path in paths)
    assert after.equals(before)


def test_pandas_reads_back_its_frame(command, tmp_path):
    levels = pd.Categorical(["hard", "easy"], ["easy", "unused", "hard"], ordered=True)
    frame = pd.DataFrame(
        {"board": ["++", "+"], "n": pd.array([2**53 + 1, None], "Int64"), "level": levels},
        index=pd.RangeIndex(10, 14, 2, name="id"),
    )
    _, target = carried(command, tmp_path, frame.to_parquet)
    pd.testing.assert_frame_equal(pd.read_parquet(target).drop(columns="grundy"), frame)


def test_a_type_that_cannot_be_carried_is_refused_by_name(command, tmp_path):
    months = duckdb.sql("SELECT '++' AS board, INTERVAL 14 MONTH AS wait")
    with pytest.raises(subprocess.CalledProcessError) as failure:
        carried(command, tmp_path, lambda path: months.write_parquet(str(path)))
    assert "interval" in failure.value.stderr.lower() and "--keep" in failure.value.stderr
    assert (
        command("analyze", tmp_path / "in.parquet", "--keep", "", "--columns", "key")
        == "key\nruns:2\n"
    )


def test_nested_and_binary_values_as_text(command, tmp_path):
    table = pa.table({"doc": [{"board": "++"}], "x": [[float("nan")]], "answer": [b"--"]})
    pq.write_table(table, tmp_path / "in.parquet")
    words = ["grade", tmp_path / "in.parquet", "--answer-column", "answer", "--format", "jsonl"]
    row = json.loads(command(*words))
    assert (row["x"], row["verdict"]) == (["NaN"], "winning")


@pytest.mark.parametrize("order", [1, -1])
def test_types_widen_in_any_order(command, tmp_path, order):
    shards = [pa.array([None]), pa.array([1], pa.int8()), pa.array([2**40])][::order]
    for place, values in enumerate(shards):
        pq.write_table(pa.table({"board": ["++"], "n": values}), tmp_path / f"{place}.parquet")
    command("analyze", tmp_path, "-o", tmp_path / "_out.parquet")
    result = pq.ParquetFile(tmp_path / "_out.parquet")
    assert result.read()["n"].equals(pa.chunked_array([[None, 1, 2**40][::order]]))
    assert result.num_row_groups == 1


def test_the_documented_command_joins_mixed_shards(command, tmp_path, monkeypatch, docs):
    monkeypatch.chdir(tmp_path)
    (shards := tmp_path / "shards").mkdir()
    (shards / "a.csv").write_text("id,board\n" + "1,++\n" * 200 + "2,x\n")
    (shards / "b.jsonl").write_text('{"board":"+","note":"n"}\n')
    pq.write_table(pa.table({"id": [3, 4], "board": ["++", "-"]}), shards / "c.parquet")
    ours, theirs = docs("input.md", "sh")[0].replace("\\\n", "").splitlines()
    command(*ours.split()[1:])
    rates = dict(duckdb.sql(theirs.split('"')[1]).fetchall())
    assert rates == {"shards/a.csv": 1, "shards/b.jsonl": 0, "shards/c.parquet": 0.5}
    assert json.loads((tmp_path / "run.json").read_text())["boards"] == 203
    assert "shards/a.csv,202," in (tmp_path / "bad.csv").read_text()


def test_a_page_that_fails_its_checksum_is_refused(command, tmp_path):
    path = tmp_path / "in.parquet"
    options = {"compression": "none", "write_page_checksum": True, "write_statistics": False}
    pq.write_table(pa.table({"board": ["++++++"]}), path, **options)
    path.write_bytes(path.read_bytes().replace(b"++++++", b"++-+++"))
    with pytest.raises(subprocess.CalledProcessError) as failure:
        command("analyze", path)
    assert "damaged" in failure.value.stderr


def test_a_replaced_file_keeps_its_acl(command, boards_file, tmp_path):
    # The owner and one more user may write; the group may not, though the mask says so.
    entries = [(0x01, 6, -1), (0x02, 6, 12345), (0x04, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    (path := tmp_path / "out.csv").write_text("old")
    try:
        os.setxattr(path, "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("this file system has no ACLs")
    command("analyze", boards_file, "-o", path)
    assert path.read_text() != "old"
    assert os.getxattr(path, "system.posix_acl_access") == acl
