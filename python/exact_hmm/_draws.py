"""Draws from a posterior, as arrays, as a data frame and for ArviZ."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _data, _table, _tidy
from ._data import Reals
from ._tidy import Library

if TYPE_CHECKING:
    import arviz

# What the key after the state stands for, in each kind of parameter.
SECOND_DIMENSION = {"transition": "next_state", "emission": "symbol", "probability": "response"}


@dataclass
class _Container:
    """What ArviZ's `from_dict` takes."""

    groups: dict[str, dict[str, Any]] = field(default_factory=dict)
    coords: dict[str, list[Any]] = field(default_factory=dict)
    dims: dict[str, list[str]] = field(default_factory=dict)

    def add(self, group: str, name: str, values: Any, axes: Mapping[str, list[Any]]) -> None:
        """Adds a variable. A dimension that is taken with other labels gets the variable's name."""
        self.groups.setdefault(group, {})[name] = values
        self.dims[name] = []
        for axis, labels in axes.items():
            own = axis if self.coords.setdefault(axis, labels) == labels else f"{name}_{axis}"
            self.coords[own] = labels
            self.dims[name].append(own)

    def to_arviz(self) -> arviz.InferenceData:
        import arviz

        if arviz.__version__.startswith("0."):
            return arviz.from_dict(**self.groups, coords=self.coords, dims=self.dims)
        return arviz.from_dict(self.groups, coords=self.coords, dims=self.dims)


@dataclass(frozen=True, eq=False)
class Draws:
    """Draws from a posterior: `values` has shape (chains, draws, names)."""

    names: list[str]
    values: Reals

    @classmethod
    def _of(cls, names: list[str], values: Reals, chains: int) -> Draws:
        return cls(names, values.reshape(chains, -1, len(names)))

    def __getitem__(self, name: str) -> Reals:
        """All draws of one parameter."""
        return self.to_dict()[name].reshape(-1)

    def to_dict(self) -> dict[str, Reals]:
        """An array of shape (chains, draws) for each name."""
        return {name: self.values[:, :, at] for at, name in enumerate(self.names)}

    def to_frame(self, library: Library = "pandas") -> Any:
        """A row for each draw, with its `chain`, its number and a column for each name."""
        chain, draw = np.indices(self.values.shape[:2]).reshape(2, -1)
        columns = {name: values.ravel() for name, values in self.to_dict().items()}
        return _tidy.frame({"chain": chain, "draw": draw, **columns}, library)

    def to_arviz(self) -> arviz.InferenceData:
        """A variable for each kind of parameter, with dimensions such as `state`. Needs ArviZ."""
        return self._container().to_arviz()

    def _container(self) -> _Container:
        kinds: dict[str, dict[str, int]] = {}
        for at, name in enumerate(self.names):
            kind, _, keys = name.partition("[")
            kinds.setdefault(kind, {})[keys.removesuffix("]")] = at
        container = _Container()
        for kind, places in kinds.items():
            axes, grid = _grid(kind, places)
            container.add("posterior", kind, self.values[:, :, grid], axes)
        return container


def _keys(kind: str, text: str) -> dict[str, str]:
    """The keys in `state,other|group`, by dimension."""
    own, _, group = text.partition("|")
    state, _, other = own.partition(",")
    keys = {"state": state, SECOND_DIMENSION.get(kind.split(".")[-1], "key"): other, "group": group}
    return {axis: key for axis, key in keys.items() if key}


def _grid(kind: str, places: dict[str, int]) -> tuple[dict[str, list[Any]], Any]:
    """The labels along each dimension of one kind, and the place of each entry among all."""
    each = [_keys(kind, text) for text in places]
    axes = {axis: list(dict.fromkeys(keys.get(axis, "") for keys in each)) for axis in each[0]}
    is_regular = all(keys.keys() == axes.keys() for keys in each) and "]" not in "".join(places)
    if not is_regular or math.prod(map(len, axes.values())) != len(places):
        return {"entry": list(places)}, list(places.values())
    grid = np.zeros([len(labels) for labels in axes.values()], dtype=np.int64)
    for keys, at in zip(each, places.values(), strict=True):
        grid[tuple(labels.index(keys[axis]) for axis, labels in axes.items())] = at
    return {axis: _data.alphabet(labels).tolist() for axis, labels in axes.items()}, grid


def joint_to_arviz(joint: Mapping[str, Any], spec: Mapping[str, Any]) -> arviz.InferenceData:
    """Draws with the data, their replicates and their log-likelihoods. Gaps are left out."""
    draws = Draws._of(*joint["draws"])
    container, shape = draws._container(), (*draws.values.shape[:2], -1)
    steps = json.loads(joint["steps"])
    labels = np.array([f"{sequence}:{time}" for sequence, time in steps])
    responses = [(name or "y", family) for name, family in _table.responses(spec)]
    for (name, family), observed, replicated in zip(
        responses, joint["observed"], joint["replicated"], strict=True
    ):
        replicated = replicated.reshape(shape)
        seen = np.isfinite(observed) & np.isfinite(replicated).all(axis=(0, 1))
        kind = np.float64 if family in _data.MEASUREMENTS else np.int64
        axes = {"step": labels[seen].tolist()}
        container.add("observed_data", name, observed[seen].astype(kind), axes)
        container.add("posterior_predictive", name, replicated[:, :, seen].astype(kind), axes)
    logs = joint["log_likelihoods"].reshape(shape)
    kept = ~np.isnan(logs).all(axis=(0, 1))
    name, first = responses[0][0], container.coords["step"]
    if joint["by_sequence"]:
        name, axes = "sequences", {"sequence": np.array(joint["ids"])[kept].tolist()}
    elif len(responses) == 1 and len(kept) == len(steps) and labels[kept].tolist() == first:
        axes = {"step": first}
    else:
        name, axes = "steps", {"unit": np.flatnonzero(kept).tolist()}
    container.add("log_likelihood", name, logs[:, :, kept], axes)
    return container.to_arviz()
