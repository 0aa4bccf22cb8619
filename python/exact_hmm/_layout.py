"""Which columns of a data frame to read, and what each is for."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _data, _frames, _table

# The keywords that only a data frame takes, and those that name one of its columns.
LAYOUT = ("column", "id", "time", "time_step", "wide")
ROLES = ("id", "time", "trials", "exposure", "known", "frequency")


def has(given: Mapping[str, Any], name: str) -> bool:
    return given.get(name, False) is not False


def role_columns(given: Mapping[str, Any]) -> list[str]:
    return [given[role] for role in ROLES if isinstance(given.get(role), str)]


def named(X: Any, spec: Mapping[str, Any]) -> Any:
    """The responses by name. Where the columns have none of their names, they go by position."""
    names = [name for name, _ in _table.responses(spec) if name is not None]
    if not names:
        return X
    if _frames.is_table(X):
        table = _frames.table_of(X)
        is_by_position = len(table) == len(names) and table.keys().isdisjoint(names)
        return dict(zip(names, table.values(), strict=True)) if is_by_position else table
    return X if len(names) == 1 else dict(zip(names, _data.split(X, len(names)), strict=True))


class Layout:
    """The `table` to read, and the `settings` that tell the library's reader about it."""

    def __init__(self, X: Any, spec: Mapping[str, Any], given: Mapping[str, Any]) -> None:
        groups, keys = None, list[str]()
        if _frames.is_grouped(X):
            X, groups, keys = _frames.ungrouped(X)
        elif given.get("wide") and isinstance(X, np.ndarray):
            X = {f"t{step}": column for step, column in enumerate(np.atleast_2d(X).T)}
        self._X, self._spec, self._given, self._roles = X, spec, given, role_columns(given)
        table, levels = _frames.table_of(X), _frames.index_levels(X)
        self.table = {name: own for name, own in levels.items() if name in self._roles} | table
        self.settings: dict[str, Any] = {
            "wide": bool(given.get("wide")),
            "no_id": given.get("id") is False,
        }
        if given.get("wide"):
            self._choose_steps()
        else:
            self._choose_responses(keys)
        if groups is not None:
            self._add_groups(groups)
        self._add_roles()

    def _choose_steps(self) -> None:
        """Of a wide frame, whose index may hold the ids."""
        X, given = self._X, self._given
        if "column" in given:
            kept = (*self._roles, *_table.covariates(self._spec), *_table.names(given["column"]))
            self.table = {name: _table.column(self.table, name) for name in kept}
        if "id" not in given and hasattr(X, "iloc") and not _counts_rows(X.index):
            self.table = {"(id)": X.index} | self.table
            self.settings["id"] = "(id)"

    def _choose_responses(self, keys: list[str]) -> None:
        """Of a long frame, which was grouped by `keys`."""
        spec, given = self._spec, self._given
        free = {name: own for name, own in self.table.items() if name not in (*self._roles, *keys)}
        if spec.get("responses") or (spec.get("column") and "column" not in given):
            self.table = {name: own for name, own in self.table.items() if name not in free}
            self.table |= named(free, spec)
        elif "column" in given:
            self.settings["column"] = _table.names(given["column"])[0]
        elif len(free) == 1:
            self.settings["column"] = next(iter(free))

    def _add_groups(self, groups: Any) -> None:
        if lacking := [name for name in self._roles if name not in self.table]:
            raise ValueError(
                f"the groups have no column {lacking[0]!r}: group the whole frame, and give column"
            )
        self.settings["id"] = self._column_for("id", groups)

    def _add_roles(self) -> None:
        given, settings = self._given, self.settings
        for role in ("id", "time", "known"):
            if has(given, role):
                settings[role] = self._column_for(role, given[role])
        for role in _data.SIZE_NAMES.values():
            sizes = given.get(role, {})
            if isinstance(sizes, Mapping):
                names = [name for name, _ in _table.responses(self._spec) if name in sizes]
                settings[role] = [self._column_for(f"{role} of {own}", sizes[own]) for own in names]
            else:
                settings[role] = [self._column_for(role, sizes)]
        if isinstance(given.get("frequency"), str):
            settings["frequency"] = given["frequency"]
        if "time_step" in given:
            settings["time_step"] = str(given["time_step"])

    def _column_for(self, role: str, value: Any) -> str:
        """Values that come beside the frame join it."""
        if isinstance(value, str):
            return value
        X, rows = self._X, len(next(iter(self.table.values()), ()))
        if hasattr(value, "iloc") and hasattr(X, "iloc") and not value.index.equals(X.index):
            raise ValueError(f"the index of {role} differs from that of X")
        is_one = isinstance(value, numbers.Real)
        if not is_one and any(map(_data.is_list, value)) and role != "id":
            raise ValueError(f"with a data frame, {role} needs one value for each row")
        self.table[f"({role})"] = [value] * rows if is_one else value
        return f"({role})"


def _counts_rows(index: Any) -> bool:
    return index.name is None and list(index) == list(range(len(index)))
