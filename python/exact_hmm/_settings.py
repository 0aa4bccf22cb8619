"""The settings of an estimator, and the library's request that they stand for."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from ._arguments import Seed, present, seed_of, whole
from ._core import to_json
from ._data import Reals, label

# Settings that pass to the library's description under their own names.
DESCRIBED = (
    "start", "order", "condition_on", "memory", "prior_stay", "prior_switch", "prior_emission",
    "prior_rate", "prior_range", "prior_normal", "prior_mean", "prior", "fixed", "initial",
    "state_names",
)  # fmt: skip
# Settings of the search for a mode, with the library's names for them.
SEARCH = {
    "n_iter": "max_iterations",
    "tol": "tolerance",
    "n_init": "starts",
    "floor": "floor",
    "min_sd": "min_sd",
    "winner": "winner",
}
# The letters of the attributes that are rows of probabilities.
PROBABILITIES = "ste"
OPTIONS = ("method", "rational", "level", "bootstrap")


class Parameter(NamedTuple):
    """One fitted attribute, with its letter in `params` and its name in the library."""

    attribute: str
    letter: str
    name: str


class Refused(NamedTuple):
    """What to use in place of a setting of hmmlearn, and its default there, which passes."""

    advice: str
    default: float | None = None


_Class = TypeVar("_Class", bound=type)


def positional(names: str) -> Callable[[_Class], _Class]:
    """Lets a constructor take these arguments by position after `n_components`, as in hmmlearn."""
    order = ["n_components", *names.split()]

    def decorate(estimator: Any) -> Any:
        by_keyword = estimator.__init__

        @functools.wraps(by_keyword)
        def by_position(self: Any, *values: Any, **settings: Any) -> None:
            if len(values) > len(order):
                raise TypeError(f"{estimator.__name__} takes {len(order)} arguments by position")
            by_keyword(self, **dict(zip(order, values, strict=False)), **settings)

        estimator.__init__ = by_position
        return estimator

    return decorate


CHAIN = (Parameter("startprob_", "s", "start"), Parameter("transmat_", "t", "transition"))


@dataclass(eq=False, repr=False)
class Settings:
    """What scikit-learn calls the parameters of an estimator. See `BaseHMM`."""

    n_components: int = 2
    _: KW_ONLY
    method: str = "auto"
    rational: bool = False
    level: float | None = None
    start: str | None = None
    order: str | None = None
    state_names: Iterable[str] | None = None
    condition_on: int | None = None
    prior_stay: float | None = None
    prior_switch: float | None = None
    prior: Mapping[str, Any] | None = None
    fixed: Mapping[str, Any] | None = None
    initial: Mapping[str, Any] | None = None
    startprob_prior: ArrayLike | None = None
    transmat_prior: ArrayLike | None = None
    n_iter: int | None = None
    tol: float | None = None
    n_init: int | None = None
    floor: float | None = None
    min_sd: float | None = None
    winner: str | None = None
    bootstrap: int | None = None
    params: str | None = None
    init_params: str | None = None
    algorithm: str = "viterbi"
    implementation: str = "log"
    verbose: bool = False
    random_state: Seed = None
    max_memory: int | None = None
    max_seconds: float | None = None

    _FAMILY: ClassVar[str]
    _PARAMETERS: ClassVar[tuple[Parameter, ...]]
    # The attributes that lay out the parameters, and those with the parameters themselves.
    _LAYOUT: ClassVar[tuple[str, ...]] = ("n_components", "condition_on")
    _POINT: ClassVar[tuple[str, ...]]
    # Settings of hmmlearn that cannot be honoured, with what to do instead.
    _REFUSED: ClassVar[Mapping[str, Refused]] = {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        """Changes arguments of the constructor."""
        if unknown := params.keys() - self.get_params():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        shown = {field.name: repr(field.default) for field in fields(self)}
        changed = (f"{n}={v!r}" for n, v in self.get_params().items() if repr(v) != shown[n])
        return f"{type(self).__name__}({', '.join(changed)})"

    def _shape(self, parameter: Parameter) -> tuple[int, ...]:
        """The shape of an attribute, as in hmmlearn."""
        k = self.n_components
        return {"s": (k,), "t": (k, k)}.get(parameter.letter, (k, 1))

    def _rows(self, parameter: Parameter) -> Reals:
        """An attribute as the library's values, with a row for each state."""
        values = np.asarray(getattr(self, parameter.attribute), dtype=np.float64)
        shape = self._shape(parameter)
        if values.shape != shape and (values.shape, values.size) != (shape[:1], math.prod(shape)):
            raise ValueError(f"{parameter.attribute} has shape {values.shape}, but needs {shape}")
        return values.reshape(self.n_components, -1)

    def _structure(self) -> dict[str, Any]:
        """The part of the description that lays out the attributes."""
        return self._chain()

    def _chain(self) -> dict[str, Any]:
        chain = {"family": self._FAMILY, "states": whole(self.n_components, "n_components")}
        if self.state_names is not None:
            chain["state-names"] = list(map(label, self.state_names))
        return chain

    def _by_name(self, parameter: Parameter, spec: Mapping[str, Any]) -> dict[str, Reals]:
        """An attribute under the library's names for its parts."""
        return {parameter.name: self._rows(parameter)}

    def _search(self) -> dict[str, Any]:
        return present({theirs: getattr(self, ours) for ours, theirs in SEARCH.items()})

    def _described(self, emissions: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The library's description of the model to fit, with what the data say of `emissions`."""
        own = vars(self)
        for name, (advice, default) in self._REFUSED.items():
            if own[name] is not None and np.any(np.asarray(own[name]) != default):
                raise ValueError(f"{name} is not supported: {advice}")
        if self.implementation not in ("log", "scaling"):
            raise ValueError(f"unknown implementation {self.implementation!r}")
        spec = {n.replace("_", "-"): own[n] for n in DESCRIBED if own.get(n) is not None}
        spec |= self._chain() | dict(emissions or {})
        started = []
        for parameter in self._PARAMETERS:
            weights = own.get(parameter.attribute + "prior")
            # A weight of 1 is hmmlearn's way to ask for no prior, and the default here.
            if weights is not None and np.any(np.asarray(weights) != 1):
                _add(spec, "prior", {parameter.name: weights})
            if _lacks(self.params, parameter):
                if not hasattr(self, parameter.attribute):
                    raise ValueError(
                        f"params lacks {parameter.letter!r}, so set {parameter.attribute}"
                    )
                _add(spec, "fixed", self._by_name(parameter, spec))
            elif _lacks(self.init_params, parameter) and hasattr(self, parameter.attribute):
                _add(spec, "initial", self._by_name(parameter, spec))
                # As in hmmlearn, the states keep the labels that they start with.
                spec.setdefault("order", "none")
                started.append(parameter)
        if started and not self._climbs_once(spec):
            # Baum-Welch never leaves a zero, so hmmlearn's users forbid a move with one.
            for parameter in started:
                if parameter.letter in PROBABILITIES and not self._rows(parameter).all():
                    zeros = ["free" if own else 0 for own in self._rows(parameter).ravel()]
                    _add(spec, "fixed", {parameter.name: zeros})
        return spec

    def _climbs_once(self, spec: Mapping[str, Any]) -> bool:
        """As in hmmlearn, a whole start is simply climbed from. A partial one leaves a search."""
        named = (*(spec.get("initial") or ()), *(spec.get("fixed") or ()))
        needed = {parameter.name for parameter in self._PARAMETERS}
        is_whole = bool(needed) and needed <= {name.rpartition(".")[2] for name in named}
        return is_whole and bool(spec.get("initial")) and self.n_init in (None, 1)

    def _request(self, spec: Mapping[str, Any]) -> str:
        """The library's request to fit a description with these settings."""
        own = vars(self)
        request = present({name: own[name] for name in (*OPTIONS, "max_memory", "max_seconds")})
        request |= self._search()
        if isinstance(self.tol, int | float):
            # hmmlearn's users turn the test off with a negative tolerance.
            request["tolerance"] = min(max(self.tol, 0), 1e300)
        if self._climbs_once(spec):
            request["starts"] = 1
        if self.random_state is not None:
            request["seed"] = seed_of(self.random_state)
        return to_json({"model": spec, **request})


def _lacks(letters: str | None, parameter: Parameter) -> bool:
    return letters is not None and parameter.letter not in letters


def _add(spec: dict[str, Any], section: str, values: Mapping[str, Any]) -> None:
    spec[section] = {**values, **spec.get(section, {})}
