"""Lists a function's keywords in its signature and its docstring, so that `help` shows them."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from . import _native

Function = TypeVar("Function", bound=Callable[..., Any])


def with_keywords(command: str, but: Collection[str] = ()) -> Callable[[Function], Function]:
    """Spells out a function's `**options`, which are those of a command, or of "game"."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        *parameters, _ = signature.parameters.values()
        lines = [inspect.cleandoc(function.__doc__ or ""), "", "Keywords:"]
        for name, default, meaning in _native.keywords(command):
            if name in but:
                continue
            lines.append(f"    {name}: {meaning}")
            if name not in signature.parameters:
                keyword = inspect.Parameter.KEYWORD_ONLY
                parameters.append(inspect.Parameter(name, keyword, default=default))
        function.__doc__ = "\n".join(lines)
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return describe
