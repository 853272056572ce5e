"""What each format allows or demands beyond its usual files, with files from its own writers."""

import datetime
import io
import math
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest

import flipgame

FIRST, SECOND = pa.table({"board": ["++", "-+"]}), pa.table({"board": ["+-", "--"]})


def encoded(new_writer, table, **options):
    sink = io.BytesIO()
    with new_writer(sink, table.schema, **options) as writer:
        writer.write_table(table)
    return sink.getvalue()


def analyze(*words, data=b""):
    """The exit status, the rows and the messages of the command."""
    command = [Path(sys.executable).with_name("flipgame"), "analyze", "--columns", "length", *words]
    done = subprocess.run(command, input=data, capture_output=True)
    return done.returncode, done.stdout.decode().splitlines()[1:], done.stderr.decode()


@pytest.mark.parametrize("new_writer", [pa.ipc.new_file, pa.ipc.new_stream, pq.ParquetWriter])
@pytest.mark.parametrize("second", [SECOND, SECOND[:0]])
def test_joined_files_do_not_pass_for_the_first(new_writer, second):
    status, _, said = analyze(data=encoded(new_writer, FIRST) + encoded(new_writer, second))
    assert status == 1 and "joined" in said


def test_a_cell_may_hold_the_magic_number():
    table = pa.table({"board": ["++"], "x": ["PAR1PAR1"]})
    options = {"compression": "none", "write_page_index": True}
    assert analyze(data=encoded(pq.ParquetWriter, table, **options))[:2] == (0, ["++,PAR1PAR1,2"])


def test_a_stream_without_its_end_marker_is_read_only_on_request():
    stream = encoded(pa.ipc.new_stream, FIRST)
    assert "marker" not in analyze(data=stream)[2]
    status, _, said = analyze(data=stream[:-8])
    assert status == 1 and "no end marker" in said and "--raw-files" in said
    assert analyze("--raw-files", data=stream[:-8])[:2] == (0, ["++,2", "-+,2"])
    for cut in [1, 4, 6, 9, 30]:
        status, _, said = analyze(data=stream[:-cut])
        assert status == 1 and "cut off" in said


@pytest.mark.parametrize("deltas", [False, True])
@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
def test_a_streams_dictionary_may_change(deltas, compression):
    def batch(keys, boards):
        return pa.record_batch({"board": pa.DictionaryArray.from_arrays(keys, boards)})

    table = pa.Table.from_batches([batch([0], ["++"]), batch([1], ["++", "-"]), batch([0], ["+"])])
    options = pa.ipc.IpcWriteOptions(emit_dictionary_deltas=deltas, compression=compression)
    rows = analyze(data=encoded(pa.ipc.new_stream, table, options=options))[1]
    assert rows == ["++,2", "-,1", "+,1"]


@pytest.mark.parametrize(
    "values",
    [
        pa.array([datetime.datetime(2024, 6, 1, 12), None], pa.timestamp("s")),
        pa.array([[datetime.time(12, 30)], None], pa.list_(pa.time32("s"))),
        pa.array([datetime.date(2024, 6, 1), None], pa.date64()),
        pc.run_end_encode(pa.array([7, 7])),
    ],
)
def test_types_that_parquet_lacks_keep_their_meaning(tmp_path, values):
    path = tmp_path / "out.parquet"
    flipgame.analyze(FIRST.append_column("x", values), output=path)
    assert pq.read_table(path)["x"].to_pylist() == values.to_pylist()
    assert [x for (x,) in duckdb.sql(f"SELECT x FROM '{path}'").fetchall()] == values.to_pylist()


def test_runs_of_numbers_are_numbers_in_json(tmp_path):
    table, path = FIRST.append_column("x", pc.run_end_encode([7, 7])), tmp_path / "out.jsonl"
    flipgame.analyze(table, output=path)
    assert '"x":7,' in path.read_text()


def test_a_union_and_a_variant_are_refused_by_name(tmp_path):
    union = pa.UnionArray.from_sparse(pa.array([0, 0], pa.int8()), [pa.array([1, 2])])
    with pytest.raises(ValueError, match='"x".*union'):
        flipgame.analyze(FIRST.append_column("x", union), output=tmp_path / "out.parquet")
    parts = pa.struct([pa.field("metadata", pa.binary(), False), ("value", pa.binary())])
    field = pa.field("x", parts, metadata={"ARROW:extension:name": "arrow.parquet.variant"})
    values = pa.array([{"metadata": b"\1\0\0", "value": b"\0"}] * 2, parts)
    stream = encoded(pa.ipc.new_stream, FIRST.append_column(field, values))
    assert "VARIANT" in analyze(data=stream)[2]
    assert analyze("--keep", "board", data=stream)[0] == 0


@pytest.mark.parametrize("float_type", [pa.float32(), pa.float64()])
def test_float_statistics_follow_the_order_that_the_footer_names(tmp_path, float_type):
    columns = {"zero": [0.0, 0.0], "nan": [math.nan] * 2, "mixed": [math.nan, -0.0]}
    floats = {name: pa.array(values, float_type) for name, values in columns.items()}
    path = tmp_path / "out.parquet"
    flipgame.analyze(pa.table({"board": FIRST["board"], **floats}), output=path)
    group = pq.read_metadata(path).row_group(0)
    zero, nan, mixed = (group.column(place).statistics for place in [1, 2, 3])
    assert repr([zero.min, zero.max]) == repr([mixed.min, mixed.max]) == "[-0.0, 0.0]"
    assert not nan.has_min_max
    assert len(pl.scan_parquet(path).filter(pl.col("mixed").is_nan()).collect()) == 1


def test_integers_read_back_with_and_without_their_dictionary(tmp_path):
    # Several pages: one all null, small values with nulls, and then values past the dictionary.
    boards = ["-"] * 20_000 + ["-" * (n % 70) + "+" * (n % 3) + "-" for n in range(40_000)]
    boards += ["-" * 5000 + "++", "+"] * 50 + ["++"] * 20_000
    options = {"keep": [], "columns": ["length", "run_count"], "per_move": True}
    expected, path = (
        flipgame.analyze(pa.table({"board": boards}), **options),
        tmp_path / "o.parquet",
    )
    flipgame.analyze(pa.table({"board": boards}), output=path, **options)
    names = ["length", "run_count", "move_start"]
    for read in [pq.read_table(path), pl.read_parquet(path), duckdb.sql(f"FROM '{path}'")]:
        assert pa.table(read).select(names).to_pydict() == expected.select(names).to_pydict()
    footer, first = pq.read_metadata(path), 0
    for group in map(footer.row_group, range(footer.num_row_groups)):
        for name in names:
            values = expected[name].slice(first, group.num_rows)
            stated = group.column(expected.column_names.index(name)).statistics
            assert {"min": stated.min, "max": stated.max} == pc.min_max(values).as_py()
            assert stated.null_count == values.null_count
        first += group.num_rows


def test_partition_values_read_back_as_they_were(tmp_path):
    values = ["é", "日本😀", "NULL", "a b+c", "50%20", "../x=y"]
    folder, name = f"{tmp_path}/out/", "größe m"
    table = pa.table({"board": ["++"] * len(values), name: values})
    flipgame.analyze(table, output=folder, format="parquet", partition_by=name)
    for read in [
        pq.read_table(folder),
        pl.read_parquet(folder).to_arrow(),
        pa.table(duckdb.sql(f"FROM '{folder}*/*.parquet'")),
        flipgame.analyze(Path(folder)),
    ]:
        assert sorted(read[name].to_pylist()) == sorted(values)
    reserved = pa.table({"board": ["++"], "k": ["__HIVE_DEFAULT_PARTITION__"]})
    with pytest.raises(ValueError, match="cannot name a folder"):
        flipgame.analyze(reserved, output=folder, partition_by="k", overwrite=True)


def test_a_range_index_is_not_given_to_other_rows(tmp_path):
    index = pd.RangeIndex(100, 104, name="id")
    frame = pd.DataFrame({"board": ["+", "++", "+", "++"], "n": [1, 2, 1, 2]}, index=index)
    frame.astype({"n": "Int64"}).to_parquet(tmp_path / "in.parquet")
    folder = f"{tmp_path}/out/"
    flipgame.analyze(tmp_path / "in.parquet", output=folder, format="parquet", partition_by="n")
    result = pd.read_parquet(folder)
    assert (list(result["n"]), result.index.name) == ([1, 1, 2, 2], None)


def test_a_saved_hugging_face_dataset_is_the_shards_that_it_lists(tmp_path):
    import datasets

    datasets.Dataset(SECOND).save_to_disk(tmp_path, num_shards=1)
    datasets.Dataset(FIRST).save_to_disk(tmp_path, num_shards=2)
    datasets.load_from_disk(tmp_path).map(lambda row: {"board": "+"})
    status, rows, said = analyze(tmp_path)
    assert (status, rows) == (0, ["++,2", "-+,2"])
    assert "cache-" in said and "data-00000-of-00001.arrow" in said
    (tmp_path / "data-00001-of-00002.arrow").unlink()
    status, _, said = analyze(tmp_path)
    assert status == 1 and "data-00001-of-00002.arrow" in said


def follows_the_advice(folder, name, **variables):
    """Checks that a table is refused, and that the Python in the refusal gives its true rows."""
    status, _, said = analyze(folder)
    assert status == 1 and name in said
    call = said.split("in Python, call ")[1].split(", or ")[0]
    result = eval(call, {"flipgame": flipgame, **variables})
    assert result["board"].to_pylist() == SECOND["board"].to_pylist()
    status, _, said = analyze(*folder.rglob("*.parquet"))
    assert status == 1 and name in said
    for inputs in [[folder], folder.rglob("*.parquet")]:
        status, rows, _ = analyze(*inputs, "--raw-files")
        assert (status, len(rows)) == (0, 4)


def test_a_delta_table(tmp_path):
    from deltalake import DeltaTable, write_deltalake

    write_deltalake(tmp_path, FIRST)
    write_deltalake(tmp_path, SECOND, mode="overwrite")
    follows_the_advice(tmp_path, "Delta", DeltaTable=DeltaTable, path=tmp_path)


def test_an_iceberg_table(tmp_path):
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("c", uri=f"sqlite:///{tmp_path}/c.db", warehouse=tmp_path.as_uri())
    catalog.create_namespace("n")
    hashed_folders = {"write.object-storage.enabled": "true"}
    table = catalog.create_table("n.t", FIRST.schema, properties=hashed_folders)
    table.append(FIRST)
    table.overwrite(SECOND)
    follows_the_advice(tmp_path / "n/t", "Iceberg", table=table)
    assert "Iceberg" in analyze(next(tmp_path.rglob("*.parquet")).parent)[2]
