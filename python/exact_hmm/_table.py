"""Data with named columns: several responses, and covariates."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _data, _frames
from ._arguments import whole
from ._data import Lengths

Scenario: TypeAlias = int | str | Iterable[int | str]

PREDICTORS = (
    "start_by",
    "transition_by",
    "emission_by",
    "start_on",
    "transition_on",
    "emission_on",
)


def names(given: str | Iterable[str] | None) -> list[str]:
    """One name, or several."""
    return [given] if isinstance(given, str) else list(given or ())


def responses(spec: Mapping[str, Any]) -> list[tuple[str | None, str]]:
    """The column and the family of each response of a description. Either may be open."""
    each = spec.get("responses") or [spec]
    return [(own.get("column"), own.get("family") or spec.get("family") or "") for own in each]


def covariates(spec: Mapping[str, Any]) -> list[str]:
    """The columns that group the steps or are regressed on."""
    return sorted({name for own in PREDICTORS for name in names(spec.get(own.replace("_", "-")))})


def column(X: Any, name: str) -> Any:
    """One column by name."""
    try:
        return X[name]
    except (KeyError, IndexError, TypeError, ValueError):
        raise ValueError(f"X must be a data frame or a dict with the column {name!r}") from None


def read(
    X: Any, lengths: Lengths, spec: Mapping[str, Any], columns: Mapping[str, Any]
) -> _core.Data:
    """The data for a description. A value in `columns` may be the name of a column of `X`."""
    (first, family), *others = responses(spec)
    state_names = spec.get("state-names")
    if first is None and covariates(spec):
        raise ValueError("this fit does not name its response, as fits of wide files do not")
    if first is None or not (covariates(spec) or others or _frames.is_table(X)):
        return _data.read(X, lengths, family, columns, state_names)
    lengths = list(lengths) if isinstance(lengths, Iterable) else lengths

    def given(value: Any) -> Any:
        return column(X, value) if isinstance(value, str) else value

    def sizes(name: str | None, family: str) -> dict[str, Any]:
        own = _data.SIZE_NAMES.get(family, "")
        size = columns.get(own)
        return {own: given(size.get(name) if isinstance(size, Mapping) else size)} if own else {}

    taken = {_data.SIZE_NAMES.get(own) for _, own in responses(spec)}
    for size in _data.SIZE_NAMES.values():
        if columns.get(size) is not None and size not in taken:
            raise ValueError(f"no response has the family that takes {size}")
    rest = {name: own for name, own in columns.items() if name not in _data.SIZE_NAMES.values()}
    rest["known"] = given(rest.get("known"))
    further = [(str(name), own) for name, own in others] + [(name, "") for name in covariates(spec)]
    rest |= sizes(first, family)
    return _data.read(column(X, first), lengths, family, rest, state_names).widened(
        [
            (name, _data.read(column(X, name), lengths, own, sizes(name, own)))
            for name, own in further
        ],
        None,
    )


def new_steps(
    spec: Mapping[str, Any],
    covariates: Mapping[str, Any] | None,
    sizes: Mapping[str, Any],
    scenario: Scenario = (),
    at_least: ArrayLike = (),
) -> str:
    """The trials, exposures and covariates of steps to forecast or to simulate."""
    given, each = dict(covariates or {}), responses(spec)
    if len(each) == 1:
        size = _data.size_of(each[0][1], sizes)
    else:
        size = None
        for kind, own in sizes.items():
            takers = [name for name, family in each if _data.SIZE_NAMES.get(family) == kind]
            if own is not None and not takers and (kind, each[0][1]) == ("trials", "multinomial"):
                size = own
            elif own is not None and not takers:
                raise ValueError(f"no response has the family that takes {kind}")
            elif own is not None:
                given |= own if isinstance(own, Mapping) else dict.fromkeys(map(str, takers), own)
    states = (
        scenario if isinstance(scenario, Iterable) and not isinstance(scenario, str) else [scenario]
    )
    return _core.to_json(
        {
            "scenario": _data.state_numbers(
                states, spec.get("state-names"), "each state of scenario"
            ),
            "at_least": np.asarray(at_least, dtype=np.float64).ravel(),
            "sizes": [] if size is None else np.asarray(size, dtype=np.float64).ravel(),
            "covariates": {
                name: [_data.label(value) for value in np.ravel(values).tolist()]
                for name, values in given.items()
            },
        }
    )


def simulated_lengths(lengths: int | Iterable[int]) -> list[int]:
    """The length of one sequence, or of each."""
    return [whole(own, "each of lengths") for own in np.ravel(np.asarray(lengths)).tolist()]


def simulated(columns: str) -> dict[str, NDArray[Any]]:
    """Simulated columns as arrays."""
    return {name: np.array(values) for name, values in json.loads(columns).items()}
