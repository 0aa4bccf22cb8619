"""From the arguments of any method to the library's data."""

from __future__ import annotations

import json
import logging
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core, _data, _frames, _table
from ._arguments import present, whole
from ._data import Lengths
from ._layout import LAYOUT, ROLES, Layout, has, named, role_columns

_LOG = logging.getLogger("exact_hmm")


class Reading(NamedTuple):
    """Data, with their description and with what it takes to hand results back to a frame."""

    data: _core.Data
    spec: Mapping[str, Any]
    rows: int | None = None
    ids: Mapping[str, Any] = MappingProxyType({})

    def by_row(self, by_step: NDArray[Any], filler: float) -> NDArray[Any]:
        """Results in the order of the rows of a long frame, whose steps were sorted."""
        if self.rows is None:
            return by_step
        origins = self.data.rows()
        placed = np.full((self.rows, *by_step.shape[1:]), filler, by_step.dtype)
        placed[origins[origins > 0] - 1] = by_step[origins > 0]
        return placed


def read(X: Any, lengths: Lengths, spec: Mapping[str, Any], given: Mapping[str, Any]) -> Reading:
    """The data for a description. A value in `given` may be the name of a column of `X`."""
    if type(X) is np.ndarray and not (given or spec.get("responses") or spec.get("column")):
        return Reading(_data.read(X, lengths, spec.get("family", ""), given), spec)
    if unknown := given.keys() - {*LAYOUT, *ROLES}:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = present(dict(given))
    if lengths is not None and (has(given, "id") or has(given, "wide") or _frames.is_grouped(X)):
        raise ValueError("X is already cut into sequences, so leave out lengths")
    if lengths is not None and "time" in given:
        raise ValueError("time takes id to tell the sequences apart, in place of lengths")
    if "column" in given and not given.get("wide"):
        chosen, wanted = _table.names(given["column"]), len(_table.responses(spec))
        if len(chosen) != wanted:
            raise ValueError(f"column has {len(chosen)} names, but the model takes {wanted}")
    if lengths is None and "id" not in given and not given.get("wide"):
        _frames.refuse_stacked_index(X)
    if "time" not in given and not given.get("wide"):
        given |= _time_in_index(X, given)
    if lengths is None and _needs_reader(X, given):
        return _read_frame(X, spec, given)
    if "column" in given and not spec.get("responses"):
        spec = {**spec, "column": _table.names(given["column"])[0]}
    if symbols := _declared_symbols(X, spec):
        spec = {**spec, "symbols": symbols}
    rest = {name: own for name, own in given.items() if name not in LAYOUT}
    return Reading(_table.read(named(X, spec), lengths, spec, rest), spec)


def features(X: Any, given: Mapping[str, Any]) -> list[str]:
    """The columns of a frame that play no other part, unless `column` names some."""
    if chosen := _table.names(given.get("column")):
        return chosen
    X, _, keys = _frames.ungrouped(X) if _frames.is_grouped(X) else (X, [], [])
    free = [name for name in _frames.table_of(X) if name not in (*role_columns(given), *keys)]
    if len(free) > 1 and (name := next(filter(_core.is_id_or_time, free), None)):
        raise ValueError(
            f"the column {name!r} looks like an id or a time, and would be fitted as a feature. "
            "Name the features in column"
        )
    return free


def _time_in_index(X: Any, given: Mapping[str, Any]) -> dict[str, str]:
    """Of two levels of an index, the one that is not the id. Other indexes are not times."""
    levels = list(_frames.index_levels(X))
    if len(levels) == 2 and isinstance(given.get("id"), str) and given["id"] in levels:
        return {"time": levels[1 - levels.index(given["id"])]}
    index = getattr(X, "index", None)
    if hasattr(index, "freq") and index is not None and not has(given, "id"):
        is_regular = (
            index.freq is not None or len(index) < 3 or getattr(index, "inferred_freq", None)
        )
        if not (is_regular and index.is_monotonic_increasing):
            _LOG.warning("the dates of the index are unsorted or have gaps; time=X.index uses them")
    return {}


def _needs_reader(X: Any, given: Mapping[str, Any]) -> bool:
    if _frames.is_grouped(X) or any(has(given, name) for name in ("id", "time", "wide")):
        return True
    is_frame = hasattr(X, "columns") and len(X.columns) > 1
    return is_frame and not _frames.is_panel_of_lists(_frames.table_of(X))


def _declared_symbols(X: Any, spec: Mapping[str, Any]) -> list[str] | None:
    if spec.get("symbols") or spec.get("family") != "categorical" or spec.get("responses"):
        return None
    if not _frames.is_table(X):
        return _data.categories(X[0] if isinstance(X, list | tuple) and X else X)
    table = _frames.table_of(X)
    return _data.categories(table.get(spec.get("column") or next(iter(table), "")))


def _read_frame(X: Any, spec: Mapping[str, Any], given: dict[str, Any]) -> Reading:
    laid_out = Layout(X, spec, given)
    table, layout = laid_out.table, laid_out.settings
    frame = [_frames.encoded(name, column) for name, column in table.items()]
    data, described, notes = _core.read_frame(
        _core.to_json({"table": frame, **layout}), _core.to_json(spec)
    )
    for note in notes:
        _LOG.warning(note)
    if not isinstance(given.get("frequency", ""), str):
        data = data.widened([], [whole(own, "each frequency") for own in given["frequency"]])
    ids = list(dict.fromkeys(_frames.items(table[layout["id"]]))) if "id" in layout else []
    return Reading(
        data,
        json.loads(described),
        None if given.get("wide") else len(frame[0]["values"]),
        dict(zip(map(_spelled, _frames.cells(ids)), ids, strict=True)),
    )


def _spelled(cell: float | str | None) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
