"""Lists a function's keywords in its signature and its docstring, so that `help` shows them."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

# Each keyword's default and meaning. Its type is in `_keywords`.
KEYWORDS: dict[str, tuple[object, str]] = {
    "rules": (None, "the moves that are allowed: an octal code, or a name such as kayles"),
    "circular": (False, "the last cell touches the first"),
    "misere": (False, "whoever cannot move wins"),
    "solver": ("auto", '"search" tries the moves out, and uses no Grundy values or quotients'),
    "search_limit": (None, "refuse a board whose search may need more positions"),
    "format": (None, "the format of `output`, if its name does not tell"),
    "formula_guard": ("auto", "which cells get a ' so that spreadsheets show them as text"),
    "max_row_bytes": (64 << 20, "refuse a board whose output row would be larger"),
    "bom": (False, "begin CSV and TSV with a byte-order mark, for Excel"),
    "append": (False, "in the folder `output`, keep the parts of other inputs"),
    "overwrite": (False, "in the folder `output`, remove the parts of other inputs"),
    "raw_files": (False, "read an unfinished folder, or a table with a log, as it lies"),
    "threads": (None, "the number of threads; None is one for each core"),
    "summary": (None, "a file for the run's counts, as JSON"),
    "symbols": ("+-", "the characters for + and -"),
    "board_column": (None, "the name, number or path of the boards; None detects it"),
    "delimiter": (None, "the separator of text files; None detects it"),
    "quote": (None, 'whether " encloses cells in text files'),
    "no_header": (False, "the first row of a text file is data"),
    "skip_rows": (0, "the lines to pass over at the top of each text file"),
    "encoding": (None, "the encoding of text files, unless it is UTF-8"),
    "input_format": (None, "the format of the files; None detects it"),
    "union": (False, "the files may differ in their columns; a missing cell is null"),
    "source_column": (None, "add a column of this name, with each row's file"),
    "types": (None, 'types for carried columns, such as {"id": "int"}'),
    "bad_files": ("fail", '"skip" reports a file that cannot be read, and goes on'),
    "where": (None, 'keep only rows that pass, such as ["outcome=win", "length<9"]'),
    "rejects": (None, "a file or a list for the bad rows; without it the first one raises"),
    "max_rejects": (None, 'fail past this many bad rows, or past a share such as "1%"'),
    "dry_run": (False, 'write nothing, and return a summary whose "plan" says what would happen'),
    "keep": (None, "the input columns to carry; None carries all"),
    "replace": (False, "a result replaces the input column of its name"),
    "resume": (False, "keep the finished parts in the folder `output`"),
    "partition_by": (None, "make `output` a folder with name=value folders for these columns"),
    "dtype_backend": (None, '"pyarrow" makes pandas keep lists in Arrow, which is far faster'),
    "split": (None, 'add a split column, such as {"train": 0.8, "test": 0.2}'),
    "split_by": ("game", 'what decides the split; "game" keeps boards that play alike together'),
    "split_seed": (0, "a different seed assigns the boards to different splits"),
    "task": ("move", "the question: a winning move, the outcome, or all next boards"),
    "answer_kind": ("auto", "whether a move is given as the next board or as its start"),
    "index_base": (0, "the number that the answers give the first cell"),
    "extract": ("auto", "where the answer stands: auto, strict, off or a regular expression"),
    "solve": (False, "add outcome, grundy, winning_move_count and winning_moves"),
    "columns": (None, "the result columns, in place of the default ones"),
    "per_move": (False, "one row for each move"),
    "samples": (False, "the answer column holds a list of replies; each gets its own row"),
    "by": ((), "the columns that group the scores"),
    "cluster": ("game_key", 'rows with one value in this column are dependent; or "none"'),
    "baseline": (None, 'compare each group with this one, such as "player=random"'),
    "pass_at": ((), "add pass_at_K for each of these, and majority"),
    "show_answer": (False, "add read_as: the answer as it was understood"),
    "show_method": (False, "add read_by: how the answer was found"),
    "scores": (None, "a file for the scores"),
    "count": (None, "the number of random boards"),
    "all": (False, "every board of these lengths"),
    "seed": (None, "the same seed always gives the same boards"),
    "density": (0.5, "the chance that a cell is +"),
    "balance": (False, "as many wins as losses within each length and split"),
    "unique": (None, "no two rows with the same board, key or game key"),
    "records": (False, "only the runs whose value is larger than all before it"),
    "rare": (False, "only the rare runs"),
    "b_file": (False, "write pairs of length and value to `output`, as the OEIS takes them"),
    "checkpoint": (None, "a file that saves the values as they are found, to go on from later"),
    "genus": (False, "in misère play, add the column genus"),
    "presentation": (False, "in misère play, write the quotient's relations to `output` as JSON"),
    "max_order": (None, "the most elements that a quotient may have on the way"),
}


def with_keywords(keywords: Any) -> Callable[[Function], Function]:
    """Spells out a function's `**options`, whose names and types are those of a TypedDict."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *parameters, _ = signature.parameters.values()
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Keywords:"]
        for name, kind in keywords.__annotations__.items():
            default, meaning = KEYWORDS[name]
            keyword = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, keyword, default=default, annotation=kind))
            lines.append(textwrap.indent(f"{name}: {meaning}", "    "))
        function.__doc__ = "\n".join(lines)
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return describe
