"""Folders that other tools read, and datasets that other tools wrote."""

import datetime
import json
import subprocess
import sys
import time
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import flipgame

BOARDS = ["++", "++++", "-", "+++++"]


def test_the_guides_job_survives_a_kill(tmp_path, docs):
    (block,) = (block for block in docs("guide.md", "console") if "--resume" in block)
    words = block.replace("\\\n", " ").split("$ flipgame ")[1].splitlines()[0].split()
    (tmp_path / "shards").mkdir()
    for shard in range(200):
        ids = range(2000 * shard, 2000 * (shard + 1))
        table = pa.table({"id": ids, "board": ["+" * (1 + n % 30) for n in ids]})
        path = tmp_path / "shards" / f"{shard:03}"
        if shard % 3 == 0:
            pq.write_table(table, path.with_suffix(".parquet"))
        elif shard % 3 == 1:
            pl.from_arrow(table).write_csv(path.with_suffix(".csv"))
        else:
            pl.from_arrow(table).write_ndjson(path.with_suffix(".jsonl"))
    (tmp_path / "shards/007.csv").write_text("<html>503</html>")
    job, folder = [Path(sys.executable).with_name("flipgame"), *words], tmp_path / "results"

    def parts():
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("part-*")}

    with subprocess.Popen(job, cwd=tmp_path) as running:
        while len(list(folder.glob("*/part-*"))) < 40 and running.poll() is None:
            time.sleep(0.001)
        running.kill()
    assert not (folder / "_SUCCESS").exists()
    said = subprocess.run(job, cwd=tmp_path, check=True, capture_output=True, text=True).stderr
    assert "kept the parts of" in said and "007.csv" in said
    resumed = parts()
    subprocess.run([word for word in job if word != "--resume"], cwd=tmp_path, check=True)
    assert parts() == resumed

    ids = [n for n in range(400_000) if n // 2000 != 7]
    query = f"SELECT count(*), sum(id), count(DISTINCT outcome) FROM '{folder}/*/*.parquet'"
    assert duckdb.sql(query).fetchall() == [(len(ids), sum(ids), 2)]
    assert sorted(pl.read_parquet(folder)["id"]) == sorted(pq.read_table(folder)["id"].to_pylist())
    assert sorted(flipgame.analyze(folder, columns=[])["id"].to_pylist()) == ids


@pytest.mark.parametrize("new_writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_arrow_ipc_is_read_and_a_cut_off_file_is_not(tmp_path, new_writer):
    table, path = pa.table({"board": BOARDS, "n": [1, 2, 3, 4]}), tmp_path / "data.arrow"
    with new_writer(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)
    for name in ["dataset_info.json", "state.json"]:
        (tmp_path / name).write_text("{}")
    assert flipgame.analyze(tmp_path, columns=[]).to_pydict() == table.to_pydict()
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(ValueError, match="data.arrow"):
        flipgame.analyze(path)


def test_notes_for_other_tools_stay_true(tmp_path):
    labels = {"names": ["easy", "hard"], "_type": "ClassLabel"}
    notes = {"huggingface": json.dumps({"info": {"features": {"label": labels}}})}
    table = pa.table({"board": BOARDS, "label": [0, 1, 0, 1]}, metadata=notes)
    pq.write_table(table, tmp_path / "hub.parquet")
    flipgame.analyze(tmp_path / "hub.parquet", output=tmp_path / "out.parquet")
    kept = json.loads(pq.read_schema(tmp_path / "out.parquet").metadata[b"huggingface"])
    assert kept["info"]["features"]["label"] == labels

    frame = pd.DataFrame({"board": BOARDS, "part": pd.array([1, 1, 2, 2], "Int64")})
    frame.to_parquet(tmp_path / "parts", partition_cols=["part"])
    flipgame.analyze(tmp_path / "parts", output=tmp_path / "out.parquet")
    assert list(pd.read_parquet(tmp_path / "out.parquet")["part"]) == ["1", "1", "2", "2"]


def test_typed_columns_filter_and_print_by_their_type(tmp_path, command):
    times = [datetime.datetime(2024, 6, 1, hour) for hour in (9, 11, 13, 15)]
    maps = pa.array([[(1, "a")]] * 4, pa.map_(pa.int32(), pa.string()))
    table = pa.table({"board": BOARDS, "t": times, "done": [True, False, True, True], "m": maps})
    path = tmp_path / "typed.parquet"
    pq.write_table(table, path)
    assert len(flipgame.analyze(path, where="t>=2024-06-01 12:00:00")) == 2
    assert len(flipgame.analyze(path, where="done=True")) == 3
    with pytest.raises(ValueError, match="noon"):
        flipgame.analyze(path, where="t>noon")
    assert '"m":{"1":"a"}' in command("analyze", path, "--format", "jsonl")
    pq.write_table(table, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert flipgame.analyze(path)["t"].type.tz == "UTC"


def test_a_cell_that_cannot_be_printed_is_a_bad_row(tmp_path):
    path, rejects = tmp_path / "far.parquet", []
    times = "(VALUES ('infinity'::TIMESTAMP), ('2024-06-01')) times(t)"
    duckdb.sql(f"COPY (SELECT '++' AS board, {{'t': t}} AS x FROM {times}) TO '{path}'")
    summary = flipgame.analyze(path, output=tmp_path / "out.jsonl", rejects=rejects)
    assert (summary["boards"], len(rejects)) == (1, 1)


def test_an_older_polars_reads_a_float_column(tmp_path):
    path = tmp_path / "out.parquet"
    flipgame.analyze(BOARDS, columns=["random_win_chance"], output=path)
    install = ["-m", "pip", "install", "--quiet", "--target", tmp_path / "old", "polars==1.30.0"]
    subprocess.run([sys.executable, *install], check=True)
    read = f"import polars as p; print(p.__version__, p.read_parquet('{path}').item(0, 1))"
    printed = subprocess.check_output([sys.executable, "-c", read], cwd=tmp_path / "old", text=True)
    assert printed == "1.30.0 1.0\n"


def test_lazy_frames_and_streams(tmp_path):
    import datasets

    table = pa.table({"board": BOARDS, "n": [1, 2, 3, 4]})
    pq.write_table(table, tmp_path / "t.parquet")
    lazy = flipgame.analyze(pl.from_arrow(table).lazy(), columns=["length"])
    assert isinstance(lazy, pl.LazyFrame)
    assert lazy.collect()["length"].to_list() == [2, 4, 1, 5]
    for data in [ds.dataset(tmp_path / "t.parquet"), table.to_reader(1), datasets.Dataset(table)]:
        assert flipgame.analyze(data, columns=["length"])["length"].to_pylist() == [2, 4, 1, 5]
    chosen = datasets.Dataset(table).select([3, 0])
    assert flipgame.analyze(chosen)["n"].to_pylist() == [4, 1]


def test_a_stream_is_not_held_in_memory(tmp_path):
    held = []

    def batches():
        for _ in range(100):
            held.append(pa.total_allocated_bytes())
            yield pa.record_batch({"board": ["++"] * 1000, "note": ["x" * 2000] * 1000})

    schema = pa.schema({"board": pa.string(), "note": pa.string()})
    stream = pa.RecordBatchReader.from_batches(schema, batches())
    assert flipgame.analyze(stream, output=tmp_path / "out.parquet", threads=2)["boards"] == 100_000
    assert max(held) - held[0] < 60e6


def test_names_are_looked_up_once():
    frame = pd.DataFrame({"board": ["++++"] * 2, "answer ": ["1", "0"], "size, cm": [3, 4]})
    assert list(flipgame.grade(frame, answer_column="answer ").verdict) == ["winning", "blunder"]
    assert list(flipgame.summarize(frame, by="size, cm")["size, cm"]) == [3, 4]


def test_types_convert_a_frames_columns():
    table = pa.table({"n": ["1", "2"], "board": ["++", "+"]})
    assert flipgame.analyze(table, types={"n": "int"})["n"].to_pylist() == [1, 2]
    assert list(flipgame.analyze(table.to_pandas(), types={"n": "int"})["n"]) == [1, 2]


def test_a_fork_beside_a_busy_thread_does_not_hang():
    script = """if True:
        import os, threading, time, flipgame
        game = flipgame.Game("0.007")
        threading.Thread(target=game.grundy, args=("+" * 1_000_000,), daemon=True).start()
        time.sleep(0.3)
        if os.fork() == 0:
            os._exit(game.grundy("+++") - 1)
        os._exit(os.waitstatus_to_exitcode(os.wait()[1]))"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)


def test_types_that_cannot_be_kept_are_refused_by_name(tmp_path):
    variant, interval = tmp_path / "variant.parquet", tmp_path / "interval.parquet"
    duckdb.sql(f"COPY (SELECT '++' AS board, {{'a': 1}}::VARIANT AS x) TO '{variant}'")
    fields = [{"name": "board", "type": "string"}, {"name": "x", "type": "interval day to second"}]
    notes = {"org.apache.spark.sql.parquet.row.metadata": json.dumps({"fields": fields})}
    pq.write_table(pa.table({"board": ["++"], "x": [5]}, metadata=notes), interval)
    for path, name in [(variant, "VARIANT"), (interval, "Spark interval")]:
        with pytest.raises(ValueError, match=name):
            flipgame.analyze(path)
        assert len(flipgame.analyze(path, keep="board")) == 1
