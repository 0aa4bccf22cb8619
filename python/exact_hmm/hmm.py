"""The estimators, where hmmlearn has them: `from exact_hmm import hmm`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _data
from ._arguments import present, whole
from ._data import Lengths, Observations, Reals, Sizes
from ._estimator import BaseHMM
from ._features import COVARIANCE_TYPES, MEANS, GaussianHMM, MultinomialHMM, PoissonHMM
from ._general import HMM, OWN
from ._reading import Reading
from ._settings import CHAIN, DESCRIBED, OPTIONS, SEARCH, Parameter, positional

__all__ = [
    "BinomialHMM",
    "CategoricalHMM",
    "DoubleChainHMM",
    "GammaHMM",
    "GaussianHMM",
    "MultinomialHMM",
    "NegativeBinomialHMM",
    "PoissonHMM",
    "load",
]


@positional("startprob_prior transmat_prior")
@dataclass(eq=False, repr=False, kw_only=True)
class CategoricalHMM(BaseHMM):
    """Symbols from an alphabet. `emissionprob_` has a column for each of `symbols_`.

    Parameters
    ----------
    symbols
        The alphabet, in order. By default the categories of a pandas categorical, or else the
        values seen, sorted.
    n_features
        Declares the alphabet 0 to `n_features - 1`.
    prior_emission, emissionprob_prior
        One Dirichlet weight for all emission probabilities, or one for each.

    See `BaseHMM` for the rest.
    """

    symbols: Iterable[Any] | None = None
    n_features: int | None = None
    prior_emission: float | tuple[float, float] | None = None
    emissionprob_prior: ArrayLike | None = None

    if TYPE_CHECKING:
        symbols_: NDArray[Any] = field(init=False)
        emissionprob_: Reals = field(init=False)

    _FAMILY = "categorical"
    _PARAMETERS = (*CHAIN, Parameter("emissionprob_", "e", "emission"))
    _LAYOUT = (*BaseHMM._LAYOUT, "symbols", "n_features", "symbols_")

    def _declared(self) -> list[str] | None:
        if self.symbols is not None:
            symbols = list(map(_data.label, self.symbols))
            if self.n_features not in (None, len(symbols)):
                raise ValueError(f"n_features is {self.n_features}, with {len(symbols)} symbols")
            return symbols
        if self.n_features is None:
            return None
        # The library refuses an alphabet long before this bound.
        return list(map(str, range(min(whole(self.n_features, "n_features"), 100_000))))

    def _symbols(self) -> list[str]:
        """The columns of `emissionprob_`."""
        if declared := self._declared():
            return declared
        if hasattr(self, "symbols_"):
            return list(map(str, self.symbols_.tolist()))
        return list(map(str, range(np.atleast_1d(self.emissionprob_).shape[-1])))

    def _memory(self) -> int:
        return 0

    def _shape(self, parameter: Parameter) -> tuple[int, ...]:
        if parameter in CHAIN:
            return super()._shape(parameter)
        return (self.n_components, *[len(self._symbols())] * (self._memory() + 1))

    def _structure(self) -> dict[str, Any]:
        return {**super()._structure(), "symbols": self._symbols(), "memory": self._memory()}

    def _described(self, emissions: Mapping[str, Any] | None = None) -> dict[str, Any]:
        spec = super()._described(emissions) | present({"symbols": self._declared()})
        is_kept = any("e" not in own for own in (self.params, self.init_params) if own is not None)
        if is_kept and hasattr(self, "emissionprob_"):
            spec.setdefault("symbols", self._symbols())
        return spec

    def _described_for(self, X: Any, lengths: Lengths, given: Mapping[str, Any]) -> dict[str, Any]:
        return self._described(present({"symbols": _data.categories(X)}))

    def _adopt(self, core: _core.Fit, ids: Mapping[str, Any]) -> Self:
        self.symbols_ = _data.alphabet(core.symbols())
        return super()._adopt(core, ids)


@dataclass(eq=False, repr=False, kw_only=True)
class DoubleChainHMM(CategoricalHMM):
    """Symbols that depend on the state and on the `memory` symbols before them.

    `emissionprob_[state, previous, symbol]` has an axis for each remembered symbol, oldest first.
    The first `memory` steps of a sequence are conditioned on. See `CategoricalHMM` for the rest.
    """

    memory: int = 1

    _LAYOUT = (*CategoricalHMM._LAYOUT, "memory")

    def _memory(self) -> int:
        # The library refuses a memory long before this bound.
        return min(whole(self.memory, "memory"), 1000)


@dataclass(eq=False, repr=False, kw_only=True)
class BinomialHMM(BaseHMM):
    """Successes in `n_trials`, or in the `trials` passed with the data.

    The probabilities of success are `probs_`, of shape (n_components, 1). `prior_emission` is the
    weight of their symmetric Beta prior, or its two shapes. By default it is uniform, unless
    successes or failures are rare. See `BaseHMM` for the rest.
    """

    n_trials: int | None = None
    prior_emission: float | tuple[float, float] | None = None

    if TYPE_CHECKING:
        probs_: Reals = field(init=False)

    _FAMILY = "binomial"
    _PARAMETERS = (*CHAIN, Parameter("probs_", "p", "probability"))

    def _read(
        self, X: Observations, lengths: Lengths, spec: Mapping[str, Any], given: Mapping[str, Any]
    ) -> Reading:
        return super()._read(X, lengths, spec, {"trials": self.n_trials, **given})

    def _sample_sizes(self, sizes: Sizes) -> list[float]:
        return super()._sample_sizes({"trials": self.n_trials, **sizes})


@dataclass(eq=False, repr=False, kw_only=True)
class NegativeBinomialHMM(BaseHMM):
    """Overdispersed counts, with `means_` and `sizes_`. The mode, unless `method="sample"`.

    `prior_mean` is the mean and standard deviation of the logarithm of each mean.
    """

    prior_mean: tuple[float, float] | None = None

    if TYPE_CHECKING:
        means_: Reals = field(init=False)
        sizes_: Reals = field(init=False)

    _FAMILY = "negative-binomial"
    _PARAMETERS = (*CHAIN, MEANS, Parameter("sizes_", "r", "size"))


@dataclass(eq=False, repr=False, kw_only=True)
class GammaHMM(BaseHMM):
    """Positive measurements, with `means_` and `shapes_`. The mode, unless `method="sample"`.

    `prior_mean` is the mean and standard deviation of the logarithm of each mean.
    """

    prior_mean: tuple[float, float] | None = None

    if TYPE_CHECKING:
        means_: Reals = field(init=False)
        shapes_: Reals = field(init=False)

    _FAMILY = "gamma"
    _PARAMETERS = (*CHAIN, MEANS, Parameter("shapes_", "a", "shape"))


_ONE_VALUE = (CategoricalHMM, PoissonHMM, BinomialHMM, GaussianHMM, NegativeBinomialHMM, GammaHMM)
_SEVERAL_FEATURES = {
    "poisson": PoissonHMM,
    "multinomial": MultinomialHMM,
    "multivariate-normal": GaussianHMM,
}


def _estimator_for(spec: dict[str, Any]) -> tuple[type[BaseHMM | HMM], dict[str, Any]]:
    """The simplest estimator that a description suits, and its settings."""
    settings = {name: spec.get(name.replace("_", "-")) for name in (*DESCRIBED, *OWN)}
    named = spec.get("responses") or []
    general = {name for name in OWN if settings[name]} - {"family", "symbols"}
    family = settings["family"]
    if not general and not named:
        kind = next(kind for kind in _ONE_VALUE if family == kind._FAMILY)
        return DoubleChainHMM if spec["memory"] else kind, settings | {"family": None}
    covariance = {theirs: ours for ours, theirs in COVARIANCE_TYPES.items()}
    if family == "normal" and not named and general == {"tie"} and settings["tie"] == ["sd"]:
        return GaussianHMM, settings | {"family": None, "tie": None, "covariance_type": "tied"}
    is_alike = all((own.get("family") or family) == family for own in named)
    if family in _SEVERAL_FEATURES and is_alike and general <= {"covariance_type"}:
        covariance_type = covariance.get(settings["covariance_type"] or "")
        return _SEVERAL_FEATURES[family], settings | {
            "family": None,
            "covariance_type": covariance_type,
        }
    named = named or [{"column": spec["column"]}] * ("column" in spec)
    return HMM, settings | {"responses": {own.pop("column"): present(own) for own in named}}


def load(path: str | PathLike[str], max_memory: int | None = None) -> BaseHMM | HMM:
    """The fitted estimator in a file from `save`, or from the command line's `--save`."""
    core = _core.Fit.load(path, None if max_memory is None else whole(max_memory, "max_memory"))
    spec, options = json.loads(core.spec()), json.loads(core.options())
    kind, settings = _estimator_for(spec)
    settings |= {name: options[name] for name in OPTIONS}
    if core.method() in ("baum-welch", "direct"):
        settings = {name: own for name, own in settings.items() if not name.startswith("prior")}
        settings |= {ours: options["search"][theirs] for ours, theirs in SEARCH.items()}
    estimator = kind(
        spec["states"],
        random_state=options["seed"],
        max_memory=max_memory,
        **{name: own for name, own in settings.items() if own},
    )
    return estimator._adopt(core, {})
