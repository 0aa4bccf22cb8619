"""Results that print as tables, read as data and draw as figures."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from types import MappingProxyType
from typing import Any, TypedDict, Unpack

import numpy as np

from . import _core, _tidy
from ._data import Reals, States
from ._tidy import Library

_JSON, _TEXT = '"json"', '"text"'
_TABLES = (None, "differences", "distribution", "predictive")


class Labels(TypedDict, total=False):
    """Words in place of a figure's own. An empty text leaves them out."""

    title: str
    x_label: str
    y_label: str
    footer: str


def _table_form(name: str | None) -> str:
    return _core.to_json({"table": name})


def _figure_form(kind: str | None, labels: Labels) -> str:
    return _core.to_json({"figure": {"kind": kind, "labels": labels}})


@dataclass(frozen=True)
class Figure:
    """A figure, which a notebook shows inline."""

    svg: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the figure to a file that ends in .svg, .png or .pdf."""
        _core.save_figure(self.svg, path)

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True)
class _Written:
    """A report of the library that pickles: its text, its tables and its main figure."""

    forms: dict[str, str]

    @classmethod
    def of(cls, source: _core.Report | _Written) -> _Written:
        forms = {}
        for form in (_JSON, _TEXT, *map(_table_form, _TABLES), _figure_form(None, {})):
            with contextlib.suppress(ValueError):
                forms[form] = source.get(form)
        return cls(forms)

    def get(self, form: str) -> str:
        if form not in self.forms:
            raise ValueError("a pickled result has only its tables and its main figure, if any")
        return self.forms[form]


@dataclass(frozen=True)
class _Drawn:
    """A report as version 0.1.0 pickled it."""

    json: str
    text: str
    figure: str | None

    def migrated(self, table: tuple[str, ...]) -> _Written:
        """`table` names the field with the rows, after the fits that hold it if there are two."""
        fields, (*fits, name) = json.loads(self.json), table
        rows = [{"fit": fit, **row} for fit in fits if fields[fit] for row in fields[fit][name]]
        rows = rows if fits else fields[name]
        keys = dict.fromkeys(key for row in rows for key in row)
        columns = json.dumps({key: [row.get(key) for row in rows] for key in keys})
        forms = {_JSON: self.json, _TEXT: self.text, _table_form(None): columns}
        return _Written(forms | ({_figure_form(None, {}): self.figure} if self.figure else {}))


class Report:
    """A result. It prints as a table, and the fields of its JSON are its attributes and keys."""

    def __init__(self, source: _core.Report, ids: Mapping[str, Any] = MappingProxyType({})) -> None:
        """`ids` has the id in the user's frame behind each name of a sequence."""
        self._source: _core.Report | _Written = source
        self._ids = dict(ids)

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return self.to_dict()

    def to_dict(self) -> dict[str, Any]:
        """Every field, as plain lists and dictionaries."""
        return dict(json.loads(self._source.get(_JSON)))

    def to_frame(self, table: str | None = None, *, library: Library = "pandas") -> Any:
        """The main table as a data frame, with one value in each cell.

        A summary also has the table "differences", a forecast "distribution", and a check
        "predictive".
        """
        columns = json.loads(self._source.get(_table_form(table)))
        return _tidy.frame(_tidy.restored(columns, self._ids), library)

    def plot(self, kind: str | None = None, **labels: Unpack[Labels]) -> Figure:
        """The main figure of this result, or another `kind`.

        A decoding has "series" and "index", a forecast "series" and "distribution", and a check
        "residuals" and "predictive".
        """
        return Figure(self._source.get(_figure_form(kind, labels)))

    def __getitem__(self, name: str) -> Any:
        return self._fields[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._fields:
            raise AttributeError(f"no {name!r} in this result, which has {', '.join(self._fields)}")
        return self._fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Report) and self._source.get(_JSON) == other._source.get(_JSON)

    def __repr__(self) -> str:
        return self._source.get(_TEXT).rstrip()

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "_source": _Written.of(self._source)}
        state.pop("_fields", None)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(state["_source"], _Drawn):
            state |= {"_source": state["_source"].migrated(state.pop("_table")), "_ids": {}}
        vars(self).update(state)


class Decoding(Report):
    """The hidden states at each step. A step that memory conditions on has NaN and -1."""

    @property
    def probabilities(self) -> Reals:
        """The probability of each state given all the data, of shape (steps, states)."""
        absent = [np.nan] * self["states"]
        return np.array([row["probabilities"] or absent for row in self["rows"]])

    @property
    def path(self) -> States:
        """The Viterbi path of a mode, or a posterior's with the most expected correct states."""
        return np.array([-1 if row["state"] is None else row["state"] for row in self["rows"]])
