"""A category for each row must not be written once for each row group."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import flipgame


@pytest.mark.parametrize("ordered", [False, True])
def test_a_large_dictionary_keeps_unused_entries_only_if_it_is_ordered(tmp_path, ordered):
    names = [f"user{number}" for number in range(40_000)]
    column = pa.DictionaryArray.from_arrays([7, None, 39_999, 7], names, ordered=ordered)
    flipgame.analyze(
        pa.table({"user": column, "board": ["++"] * 4}), output=tmp_path / "out.parquet"
    )
    (found,) = pq.read_table(tmp_path / "out.parquet")["user"].chunks
    assert found.to_pylist() == ["user7", None, "user39999", "user7"]
    assert found.dictionary.to_pylist() == (names if ordered else ["user7", "user39999"])
