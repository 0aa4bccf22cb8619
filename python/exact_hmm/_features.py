"""Estimators whose step is a row of numbers, one for each feature."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _data, _frames, _reading, _table
from ._data import Lengths, Observations, Reals, Sizes
from ._estimator import BaseHMM
from ._reading import Reading
from ._settings import CHAIN, Parameter, Refused, positional

MEANS = Parameter("means_", "m", "mean")
COVARS = Parameter("covars_", "c", "sd")
# The library's name for each covariance type.
COVARIANCE_TYPES = {"diag": "diagonal", "full": "full", "spherical": "spherical", "tied": "tied"}
# The arguments that end each constructor of hmmlearn.
_LAST = "algorithm random_state n_iter tol verbose params init_params implementation"


class FeatureHMM(BaseHMM):
    """Each feature is a response of the library, named as in a data frame, or else x0, x1, ..."""

    n_features: int

    def _width(self) -> int:
        """The number of features that the attributes have."""
        shape = np.shape(getattr(self, self._PARAMETERS[len(CHAIN)].attribute, ()))
        return shape[1] if len(shape) > 1 else 1

    def _features(self) -> list[str]:
        width = self._width()
        return list(self._columns) if len(self._columns) == width else _unnamed(width)

    def _emitting(self, features: list[str]) -> dict[str, Any]:
        """The part of the description that the features decide."""
        return {"responses": [{"column": name} for name in features]} if features[1:] else {}

    def _structure(self) -> dict[str, Any]:
        return super()._structure() | self._emitting(self._features())

    def _shape(self, parameter: Parameter) -> tuple[int, ...]:
        if parameter in CHAIN:
            return super()._shape(parameter)
        return (self.n_components, self._width())

    def _by_name(self, parameter: Parameter, spec: Mapping[str, Any]) -> dict[str, Reals]:
        if parameter in CHAIN or "responses" not in spec:
            return super()._by_name(parameter, spec)
        names, rows = [own["column"] for own in spec["responses"]], self._rows(parameter)
        if len(names) != self._width():
            raise ValueError(f"X has {len(names)} features, unlike {parameter.attribute}")
        return {f"{name}.{parameter.name}": rows[:, at] for at, name in enumerate(names)}

    def _features_of(self, X: Any, lengths: Lengths, given: Mapping[str, Any]) -> list[str]:
        if given.get("wide"):
            return _unnamed(1)
        if _frames.is_table(X) or _frames.is_grouped(X):
            return _reading.features(X, given)
        if hasattr(X, "shape") or not (isinstance(X, list | tuple) and X):
            return _unnamed(X.shape[1] if len(getattr(X, "shape", ())) == 2 else 1)
        first = np.shape(X[0]) if _data.is_list(X[0]) else ()
        if len(first) == 1 and self._is_rows(X, lengths):
            return _unnamed(first[0])
        return _unnamed(first[1] if len(first) == 2 else 1)

    def _is_rows(self, X: list[Any] | tuple[Any, ...], lengths: Lengths) -> bool:
        """Whether a list of lists has a step in each, and not a sequence."""
        width = len(X[0])
        if width == 1 or any(not _data.is_list(own) or len(own) != width for own in X):
            return False
        if isinstance(lengths, list | tuple | np.ndarray):
            return bool(sum(lengths) == len(X))
        if len(X) > width:
            message = (
                f"X is read as {len(X)} sequences of {width} steps; wide=True says so. "
                f"For {width} features, pass numpy.array(X)"
            )
            warnings.warn(message, stacklevel=6)
        return False

    def _described_for(self, X: Any, lengths: Lengths, given: Mapping[str, Any]) -> dict[str, Any]:
        return self._described(self._emitting(self._features_of(X, lengths, given)))

    def _assign_emissions(self, rows: Reals, width: int) -> None:
        setattr(self, self._PARAMETERS[-1].attribute, rows)

    def _adopt(self, core: _core.Fit, ids: Mapping[str, Any]) -> Self:
        super()._adopt(core, ids)
        self.n_features = self._width()
        return self


def _unnamed(width: int) -> list[str]:
    return [f"x{at}" for at in range(width)]


@positional(f"startprob_prior transmat_prior lambdas_prior lambdas_weight {_LAST}")
@dataclass(eq=False, repr=False, kw_only=True)
class PoissonHMM(FeatureHMM):
    """Counts, with an optional `exposure`. The rates are `lambdas_[state, feature]`.

    `prior_rate` is the shape and the rate of their Gamma prior, which by default is weak and scaled
    to the highest rate in the data. See `BaseHMM` for the rest.
    """

    prior_rate: tuple[float, float] | None = None
    lambdas_prior: float | None = None
    lambdas_weight: float | None = None

    if TYPE_CHECKING:
        lambdas_: Reals = field(init=False)

    _FAMILY = "poisson"
    _PARAMETERS = (*CHAIN, Parameter("lambdas_", "l", "rate"))
    _REFUSED = dict.fromkeys(
        ("lambdas_prior", "lambdas_weight"), Refused("use prior_rate=(shape, rate)", 0)
    )


@positional(f"n_trials startprob_prior transmat_prior {_LAST}")
@dataclass(eq=False, repr=False, kw_only=True)
class MultinomialHMM(FeatureHMM):
    """A row of counts at each step, with `emissionprob_[state, feature]`.

    Each row adds up to its number of trials. `n_trials` checks that, and `sample` needs it unless
    all fitted rows had one total. `prior_emission` is the Dirichlet weight of each probability. See
    `BaseHMM` for the rest.
    """

    n_trials: ArrayLike | None = None
    prior_emission: float | None = None

    if TYPE_CHECKING:
        emissionprob_: Reals = field(init=False)

    _FAMILY = "multinomial"
    _PARAMETERS = (*CHAIN, Parameter("emissionprob_", "e", "probability"))

    def _is_rows(self, X: list[Any] | tuple[Any, ...], lengths: Lengths) -> bool:
        return True

    def _by_name(self, parameter: Parameter, spec: Mapping[str, Any]) -> dict[str, Reals]:
        return BaseHMM._by_name(self, parameter, spec)

    def _read(
        self, X: Observations, lengths: Lengths, spec: Mapping[str, Any], given: Mapping[str, Any]
    ) -> Reading:
        reading = super()._read(X, lengths, spec, given)
        if self.n_trials is not None:
            totals = reading.data.totals([name or "" for name, _ in _table.responses(spec)][1:])
            trials = _data.numbers_for(self.n_trials, len(totals), "n_trials")
            if len(wrong := np.flatnonzero(np.abs(totals - trials) > 0)):
                step = wrong[0]
                raise ValueError(
                    f"X, step {step}: the counts add up to {totals[step]:g}, "
                    f"but n_trials is {trials[step]:g}"
                )
        return reading

    def _sample_sizes(self, sizes: Sizes) -> list[float]:
        trials = sizes.get("trials", self.n_trials)
        if trials is None and hasattr(self, "result_"):
            fitted = self.result_._native.data().totals(self._features()[1:])
            totals = np.unique(fitted[~np.isnan(fitted)])
            trials = totals if len(totals) == 1 else None
        if trials is None:
            raise ValueError("sample needs n_trials, or trials")
        return list(np.asarray(trials, dtype=np.float64).ravel())


@positional(
    "covariance_type min_covar startprob_prior transmat_prior means_prior means_weight "
    f"covars_prior covars_weight {_LAST}"
)
@dataclass(eq=False, repr=False, kw_only=True)
class GaussianHMM(FeatureHMM):
    """Measurements, with `means_[state, feature]` and `covars_`. The posterior is sampled.

    Parameters
    ----------
    covariance_type
        "diag", "full", "spherical", or "tied" for one full matrix in all states.
    prior_range
        The centre and spread of the means, and the least and greatest standard deviation. By
        default it is scaled to the data.
    prior_normal
        Replaces it with the mean, weight, shape and scale of a normal-inverse-gamma prior.
    min_covar
        The square of `min_sd`.

    See `BaseHMM` for the rest.
    """

    covariance_type: str = "diag"
    prior_range: tuple[float, float, float, float] | None = None
    prior_normal: tuple[float, float, float, float] | None = None
    min_covar: float | None = None
    means_prior: float | None = None
    means_weight: float | None = None
    covars_prior: float | None = None
    covars_weight: float | None = None

    if TYPE_CHECKING:
        means_: Reals = field(init=False)

    _FAMILY = "normal"
    _PARAMETERS = (*CHAIN, MEANS, COVARS)
    _LAYOUT = (*FeatureHMM._LAYOUT, "covariance_type")
    _REFUSED = MappingProxyType(
        {
            name: Refused("use prior_normal=(mean, weight, shape, scale)", default)
            for name, default in [
                ("means_prior", 0),
                ("means_weight", 0),
                ("covars_prior", 0.01),
                ("covars_weight", 1),
            ]
        }
    )

    @property
    def covars_(self) -> Reals:
        """A covariance matrix for each state.

        Set it to such matrices, or to the variances [state] if spherical, the variances
        [state, feature] if diagonal, or the one matrix if tied.
        """
        if self._covars.ndim == 3:
            return self._covars
        # Spherical variances, which were set before the number of features was known.
        return self._covars[:, None, None] * np.eye(self._width())

    @covars_.setter
    def covars_(self, covariances: ArrayLike) -> None:
        values, k, kind = np.array(covariances, np.float64), self.n_components, self._kind()
        if kind == "tied" and values.ndim < 3 and values.shape != (k,):
            values = np.array([np.atleast_2d(values)] * k)
        elif values.ndim == 2 and (kind in ("diagonal", "spherical") or values.shape[1] == 1):
            values = values[:, :, None] * np.eye(values.shape[1])
        elif values.ndim == 1 and kind != "spherical":
            values = values[:, None, None]
        matrices = values[:, None, None] if values.ndim == 1 else values
        if matrices.ndim != 3 or matrices.shape != (k, *matrices.shape[-1:] * 2):
            raise ValueError(f"covars_ has shape {np.shape(covariances)}, unlike {kind} ones")
        is_symmetric = np.allclose(matrices, matrices.transpose(0, 2, 1), rtol=1e-8, atol=0)
        if not (is_symmetric and np.all(np.linalg.eigvalsh(matrices) > 0)):
            raise ValueError("covars_ must be symmetric and positive definite")
        self._covars = values

    def _kind(self) -> str:
        if self.covariance_type not in COVARIANCE_TYPES:
            raise ValueError(
                f"covariance_type must be one of {', '.join(COVARIANCE_TYPES)}, "
                f"not {self.covariance_type!r}"
            )
        return COVARIANCE_TYPES[self.covariance_type]

    def _has_correlations(self, width: int) -> bool:
        return width > 1 and self._kind() in ("full", "tied")

    def _emitting(self, features: list[str]) -> dict[str, Any]:
        if len(features) == 1:
            return {"tie": ["sd"]} if self._kind() == "tied" else {}
        joint = {"family": "multivariate-normal", "covariance-type": self._kind()}
        return super()._emitting(features) | joint

    def _search(self) -> dict[str, Any]:
        if self.min_covar is None or self.min_sd is not None:
            return super()._search()
        return super()._search() | {"min_sd": max(self.min_covar, 0) ** 0.5}

    def _rows(self, parameter: Parameter) -> Reals:
        if parameter != COVARS:
            return super()._rows(parameter)
        shape = (self.n_components, self._width(), self._width())
        if self.covars_.shape != shape:
            raise ValueError(f"covars_ has shape {self.covars_.shape}, but needs {shape}")
        return np.sqrt(np.diagonal(self.covars_, axis1=1, axis2=2))

    def _correlations(self) -> Reals:
        """Those above the diagonal, with a row for each state."""
        sds, (first, second) = self._rows(COVARS), np.triu_indices(self._width(), 1)
        correlations: Reals = self.covars_[:, first, second] / (sds[:, first] * sds[:, second])
        if correlations.any() and not self._has_correlations(self._width()):
            raise ValueError("covars_ has correlations, so covariance_type must be full or tied")
        return correlations

    def _by_name(self, parameter: Parameter, spec: Mapping[str, Any]) -> dict[str, Reals]:
        named = super()._by_name(parameter, spec)
        if parameter == COVARS and self._has_correlations(self._width()):
            named["correlation"] = self._correlations()
        return named

    def _emissions(self) -> Reals:
        means, sds, correlations = self._rows(MEANS), self._rows(COVARS), self._correlations()
        if self._has_correlations(self._width()):
            return np.hstack([means, sds, correlations])
        return np.stack([means, sds], axis=2).reshape(self.n_components, -1)

    def _assign_emissions(self, rows: Reals, width: int) -> None:
        correlations = np.array([np.eye(width)] * self.n_components)
        if self._has_correlations(width):
            means, sds, upper = np.split(rows, [width, 2 * width], axis=1)
            first, second = np.triu_indices(width, 1)
            correlations[:, first, second] = correlations[:, second, first] = upper
        else:
            means, sds = rows[:, 0::2], rows[:, 1::2]
        self.means_, self._covars = means.copy(), sds[:, :, None] * sds[:, None, :] * correlations
