"""Data frames of pandas and polars, on their way to the library's reader."""

from __future__ import annotations

import datetime
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _data

Table = dict[str, Any]


def is_table(X: Any) -> bool:
    """Whether `X` has named columns."""
    return isinstance(X, Mapping) or hasattr(X, "columns")


def is_grouped(X: Any) -> bool:
    """Whether `X` came from `groupby` or `group_by`."""
    return type(X).__name__.endswith("GroupBy")


def is_panel_of_lists(table: Table) -> bool:
    """Whether the cells are whole sequences."""
    return any(_data.is_list(next(iter(column), None)) for column in table.values())


def table_of(X: Any) -> Table:
    """The columns of a frame or a dict by name, or the one of a Series."""
    if not is_table(X):
        return {str(getattr(X, "name", None) or "value"): X}
    names = list(X if isinstance(X, Mapping) else X.columns)
    if len(set(map(str, names))) < len(names):
        raise ValueError("two columns of X have the same name")
    return {str(name): X[name] for name in names}


def index_levels(X: Any) -> Table:
    """The named levels of a pandas index."""
    index = getattr(X, "index", None)
    names = getattr(index, "names", ())
    return {str(name): index.get_level_values(name) for name in names if index is not None and name}


def refuse_stacked_index(X: Any) -> None:
    """An index that has several levels or repeats itself shows a panel."""
    index = getattr(X, "index", None)
    if index is not None and getattr(index, "nlevels", 0) > 0:
        is_stacked = index.nlevels > 1 and not index.get_level_values(0).is_unique
        if is_stacked or not index.is_unique:
            raise ValueError(
                "the index of X shows that it holds several sequences. Give id the name of a "
                "column or a level that tells them apart, or give lengths, or give id=False if "
                "all rows are one sequence"
            )


def ungrouped(X: Any) -> tuple[Any, list[Any], list[str]]:
    """What was grouped, the group of each of its rows, and the columns that it was grouped by."""
    if not hasattr(X, "obj"):
        by = X.df.select(*X.by, **X.named_by)
        return X.df, [key[0] if len(key) == 1 else key for key in by.rows()], by.columns
    groups: list[Any] = [None] * len(X.obj)
    for key, rows in X.indices.items():
        for row in rows.tolist():
            groups[row] = key
    keys = X.keys if isinstance(X.keys, list) else [X.keys]
    # pandas keeps a choice of columns apart from the frame.
    chosen = X._selection if is_table(X.obj) else None
    return (
        X.obj if chosen is None else X.obj[list(chosen)],
        groups,
        [key for key in keys if isinstance(key, str)],
    )


def items(column: Any) -> list[Any]:
    """The cells of a column as Python's own values."""
    if _data.is_categorical(column):
        return _data.categorical_items(column)
    if hasattr(column, "to_list"):
        return list(column.to_list())
    if isinstance(column, np.ndarray):
        is_time = column.dtype.kind == "M"
        return list((column.astype("datetime64[us]") if is_time else column).tolist())
    return list(column)


def cell(item: Any) -> float | str | None:
    """A number, a label or a date, as the library reads it."""
    if _data.is_missing(item):
        return None
    if isinstance(item, numbers.Real | np.bool_):
        # Text keeps every digit of a long id, and lets the reader name an infinity's place.
        return float(item) if abs(float(item)) < 2**53 else str(item)
    if hasattr(item, "start_time"):
        # A period of pandas stands for its start.
        start = item.start_time
        item = start.date() if item.end_time - start > datetime.timedelta(hours=23) else start
    return item.isoformat() if isinstance(item, datetime.date) else _data.label(item)


def cells(column: list[Any]) -> list[float | str | None]:
    """The cells of a column. Times that are all at midnight are dates."""
    present = (item for item in column if not _data.is_missing(item))
    if all(isinstance(own, datetime.datetime) and own.time() == datetime.time() for own in present):
        column = [None if _data.is_missing(item) else item.date() for item in column]
    return list(map(cell, column))


def encoded(name: str, column: Any) -> dict[str, Any]:
    """One column of the library's frame."""
    kind = getattr(column, "dtype", None)
    is_plain = isinstance(kind, np.dtype) and kind.kind in "iuf" and np.all(abs(column) < 2**53)
    values = items(column) if is_plain else cells(items(column))
    return {"name": name, "values": values, "levels": _data.categories(column)}
