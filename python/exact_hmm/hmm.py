"""The estimators, where hmmlearn has them: `from exact_hmm import hmm`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _data
from ._arguments import present, whole
from ._data import Observations, Reals, Sizes
from ._estimator import BaseHMM
from ._general import HMM, OWN
from ._settings import CHAIN, DESCRIBED, OPTIONS, SEARCH, Parameter

_MEANS = Parameter("means_", "m", "mean")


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

    def _described(self) -> dict[str, Any]:
        return {**super()._described(), **present({"symbols": self._declared()})}

    def _described_for(self, X: Observations) -> dict[str, Any]:
        spec = self._described()
        if "symbols" not in spec:
            kept = any("e" not in own for own in (self.params, self.init_params) if own is not None)
            by_hand = kept and hasattr(self, "emissionprob_")
            spec["symbols"] = _data.categories(X) or (self._symbols() if by_hand else None)
        return spec

    def _adopt(self, core: _core.Fit) -> Self:
        self.symbols_ = _data.alphabet(core.symbols())
        return super()._adopt(core)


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
class PoissonHMM(BaseHMM):
    """Counts, with an optional `exposure`. The rates are `lambdas_`, of shape (n_components, 1).

    `prior_rate` is the shape and the rate of their Gamma prior, which by default is weak and scaled
    to the highest rate in the data. See `BaseHMM` for the rest.
    """

    prior_rate: tuple[float, float] | None = None
    lambdas_prior: None = None
    lambdas_weight: None = None

    if TYPE_CHECKING:
        lambdas_: Reals = field(init=False)

    _FAMILY = "poisson"
    _PARAMETERS = (*CHAIN, Parameter("lambdas_", "l", "rate"))
    _REFUSED = dict.fromkeys(("lambdas_prior", "lambdas_weight"), "use prior_rate=(shape, rate)")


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

    def _sized(self, columns: Sizes) -> Sizes:
        return {"trials": self.n_trials, **columns}


@dataclass(eq=False, repr=False, kw_only=True)
class GaussianHMM(BaseHMM):
    """One measurement at each step, with `means_` and `covars_`. The posterior is sampled.

    `prior_range` is the centre and spread of the means, and the least and greatest standard
    deviation. By default it is scaled to the data. `prior_normal` replaces it with the mean,
    weight, shape and scale of a normal-inverse-gamma prior. In one dimension the `covariance_type`s
    "diag", "full" and "spherical" are the same. See `BaseHMM` for the rest.
    """

    covariance_type: str = "diag"
    prior_range: tuple[float, float, float, float] | None = None
    prior_normal: tuple[float, float, float, float] | None = None
    min_covar: None = None
    means_prior: None = None
    means_weight: None = None
    covars_prior: None = None
    covars_weight: None = None

    if TYPE_CHECKING:
        means_: Reals = field(init=False)

    _FAMILY = "normal"
    _PARAMETERS = (*CHAIN, _MEANS, Parameter("covars_", "c", "sd"))
    _REFUSED: ClassVar[Mapping[str, str]] = {
        "min_covar": "use min_sd",
        **dict.fromkeys(
            ("means_prior", "means_weight", "covars_prior", "covars_weight"),
            "use prior_normal=(mean, weight, shape, scale)",
        ),
    }

    @property
    def covars_(self) -> Reals:
        """The variances, of shape (n_components, 1, 1)."""
        return self._covars

    @covars_.setter
    def covars_(self, variances: ArrayLike) -> None:
        values = np.array(variances, dtype=np.float64)
        if values.size != self.n_components or not np.all(values > 0):
            raise ValueError("covars_ needs one positive variance for each state")
        self._covars = values.reshape(-1, 1, 1)

    def _shape(self, parameter: Parameter) -> tuple[int, ...]:
        return (self.n_components, 1, 1) if parameter.name == "sd" else super()._shape(parameter)

    def _rows(self, parameter: Parameter) -> Reals:
        rows = super()._rows(parameter)
        return np.sqrt(rows) if parameter.name == "sd" else rows

    def _assign(self, parameter: Parameter, rows: Reals) -> None:
        super()._assign(parameter, rows**2 if parameter.name == "sd" else rows)

    def _described(self) -> dict[str, Any]:
        if self.covariance_type not in ("diag", "full", "spherical"):
            raise ValueError(
                f"covariance_type {self.covariance_type!r} is not supported: each state has its "
                "own variance, as with 'diag', 'full' or 'spherical'"
            )
        return super()._described()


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
    _PARAMETERS = (*CHAIN, _MEANS, Parameter("sizes_", "r", "size"))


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
    _PARAMETERS = (*CHAIN, _MEANS, Parameter("shapes_", "a", "shape"))


_ESTIMATORS = (CategoricalHMM, PoissonHMM, BinomialHMM, GaussianHMM, NegativeBinomialHMM, GammaHMM)


def load(path: str | PathLike[str], max_memory: int | None = None) -> BaseHMM | HMM:
    """The fitted estimator in a file from `save`, or from the command line's `--save`."""
    core = _core.Fit.load(path, None if max_memory is None else whole(max_memory, "max_memory"))
    spec, options = json.loads(core.spec()), json.loads(core.options())
    settings = {name: spec.get(name.replace("_", "-")) for name in (*DESCRIBED, *OWN)}
    kind: type[BaseHMM | HMM] = HMM
    if spec.get("responses") or any(settings[n] for n in OWN if n not in ("family", "symbols")):
        named = spec.get("responses") or [{"column": spec["column"]}] * ("column" in spec)
        settings["responses"] = {own.pop("column"): present(own) for own in named}
    else:
        family = settings.pop("family")
        kind = next(own for own in _ESTIMATORS if family == own._FAMILY)
        kind = DoubleChainHMM if spec["memory"] else kind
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
    return estimator._adopt(core)
