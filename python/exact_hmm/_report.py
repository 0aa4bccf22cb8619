"""Results that print as tables, read as data and draw as figures."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._data import Reals, States

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True)
class Figure:
    """An SVG figure, which a notebook shows inline."""

    svg: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the figure to an SVG file."""
        if Path(path).suffix.lower() != ".svg":
            raise ValueError(f"a figure is SVG, so its file must end in .svg, unlike {path}")
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_svg_(self) -> str:
        return self.svg


@dataclass(frozen=True)
class _Drawn:
    """A report of the library in a form that pickles."""

    json: str
    text: str
    figure: str | None

    def svg(self) -> str | None:
        return self.figure


class Report:
    """A result. It prints as a table, and the fields of its JSON are its attributes and keys."""

    def __init__(self, source: _core.Report, *table: str) -> None:
        """`table` names the rows of `to_frame`, after the fits that hold them if there are two."""
        self._source: _core.Report | _Drawn = source
        self._table = table

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return self.to_dict()

    def to_dict(self) -> dict[str, Any]:
        """Every field, as plain lists and dictionaries."""
        return dict(json.loads(self._source.json))

    def to_frame(self) -> pandas.DataFrame:
        """The rows of the main table. Needs pandas."""
        import pandas

        return pandas.json_normalize(self._rows())

    def _rows(self) -> list[dict[str, Any]]:
        if len(self._table) == 1:
            return list(self[self._table[0]])
        # A posterior beside a mode.
        *fits, rows = self._table
        return [{"fit": fit, **row} for fit in fits if self[fit] for row in self[fit][rows]]

    def plot(self) -> Figure:
        """The figure of this result."""
        svg = self._source.svg()
        if svg is None:
            raise ValueError("this result has no figure; a fit has its own plot()")
        return Figure(svg)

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
        return isinstance(other, Report) and self._source.json == other._source.json

    def __repr__(self) -> str:
        return self._source.text.rstrip()

    def __getstate__(self) -> dict[str, Any]:
        try:
            figure = self._source.svg()
        except ValueError:
            figure = None
        state = {**vars(self), "_source": _Drawn(self._source.json, self._source.text, figure)}
        state.pop("_fields", None)
        return state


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
