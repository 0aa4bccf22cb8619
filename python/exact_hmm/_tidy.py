"""The library's tables as data frames."""

from __future__ import annotations

import contextlib
import datetime
import importlib
from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

from . import _data

Library: TypeAlias = Literal["pandas", "polars"]


def frame(columns: Mapping[str, Any], library: Library) -> Any:
    """A data frame of either library."""
    if library not in ("pandas", "polars"):
        raise ValueError(f"the library must be 'pandas' or 'polars', not {library!r}")
    maker = importlib.import_module(library)
    if library == "pandas":
        return maker.DataFrame(columns)
    return maker.DataFrame(columns, strict=False)


def restored(columns: dict[str, list[Any]], ids: Mapping[str, Any]) -> dict[str, list[Any]]:
    """The columns with ids, dates and whole symbols in the types that they came in."""
    for name, values in columns.items():
        texts = sorted({value for value in values if isinstance(value, str)})
        if name == "sequence" and texts and all(text in ids for text in texts):
            originals = dict(ids)
        elif name in ("time", "after") and texts:
            originals = _times(texts)
        elif name in ("sequence", "observed") or name.startswith("responses["):
            originals = dict(zip(texts, _data.alphabet(texts).tolist(), strict=True))
        else:
            continue
        columns[name] = [originals.get(value, value) for value in values]
    return columns


def _times(texts: list[str]) -> dict[str, Any]:
    for parse in (float, datetime.datetime.fromisoformat):
        with contextlib.suppress(ValueError):
            return {text: parse(text) for text in texts}
    return {}
