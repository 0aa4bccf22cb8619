"""What all estimators do."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Mapping
from os import PathLike
from typing import Any, NamedTuple, Self, Unpack
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from . import _core, _data, _reading
from ._arguments import Seed, seed_of, whole
from ._core import to_json
from ._data import Columns, Lengths, Observations, Reals, Sizes, States
from ._fit import Fit
from ._reading import Reading
from ._report import Report
from ._settings import CHAIN, Settings
from ._status import Monitor, not_fitted

# What `partial_fit` cannot change.
_SETTLED = ("states", "symbols", "memory")


class _Point(NamedTuple):
    """The model at some attributes, with their fingerprint and the description to read data by."""

    key: bytes | None
    hmm: _core.Hmm
    spec: dict[str, Any]


# The last model that each estimator built.
_POINTS: WeakKeyDictionary[BaseHMM, _Point] = WeakKeyDictionary()


class BaseHMM(Settings):
    """A hidden Markov model with the interface of hmmlearn.

    `fit` sets the attributes to the posterior means or the mode. `score`, `predict`, `sample` and
    their kin use the attributes as they stand. `result_` has the whole posterior.

    Parameters
    ----------
    n_components
        The number of hidden states.
    method
        "exact", "quadrature", "sample", "baum-welch", "direct" or "auto". That is Baum-Welch if a
        setting of its search is given and no prior. Otherwise it counts, uses quadrature where that
        is three times quicker, and samples past the budget.
    rational
        Whether to work out true fractions too.
    level
        The probability within each interval, 0.95 by default.
    start
        "estimated", "uniform", or "stationary", which gives the mode by default.
    order
        What labels the states: "matched", "emission", "emission:SYMBOL", "sd", "persistence"
        or "none".
    state_names
        A name for each state, in that order. They stand in results, `known` and `scenario`.
    condition_on
        How many first steps of each sequence are conditioned on.
    prior_stay, prior_switch
        The Dirichlet weights on and off the diagonal of the transitions.
    prior, fixed, initial
        Priors, fixed values and starting values by name, such as `{"transition[1,0]": 0}`.
    startprob_prior, transmat_prior
        Dirichlet weights, as in hmmlearn: one for all, or one for each probability.
    n_iter, tol, n_init, floor, winner
        The search for a mode: the most iterations, the least gain in log-likelihood, the number of
        starts, the least probability, and "likelihood" or "basin" to choose among optima.
    min_sd
        The least standard deviation in a mode. By default half the rounding step of the data.
    bootstrap
        The replicates behind a mode's intervals. By default they come from the Hessian.
    params, init_params
        The letters of the attributes to estimate, and to initialise, as in hmmlearn.
    algorithm
        "viterbi" or "map", for `predict` and `decode`.
    implementation
        "log" or "scaling". Both give the same results.
    verbose
        Whether `fit` prints its summary to standard error.
    random_state
        The seed. Without one, `fit` uses a fixed seed and `sample` a fresh one.
    max_memory, max_seconds
        The bytes allowed, and the nominal seconds of deterministic work before "auto" samples.
    """

    startprob_: Reals
    transmat_: Reals
    result_: Fit
    method_: str
    monitor_: Monitor
    log_evidence_: float | None
    # The names of the columns that were fitted, if they had any.
    _columns: tuple[str, ...] = ()

    _LAYOUT = (*Settings._LAYOUT, "state_names", "_columns")

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        fitted = (parameter.attribute for parameter in getattr(cls, "_PARAMETERS", ()))
        cls._POINT = (*cls._LAYOUT, *fitted)

    def _read(
        self, X: Observations, lengths: Lengths, spec: Mapping[str, Any], given: Mapping[str, Any]
    ) -> Reading:
        return _reading.read(X, lengths, spec, given)

    def _at_attributes(
        self, X: Observations, lengths: Lengths, columns: Columns
    ) -> tuple[_core.Hmm, Reading]:
        """The model and its data. Rates for each unit of exposure mean nothing without one."""
        _, hmm, spec = self._point()
        lacks_exposure = self._FAMILY == "poisson" and columns.get("exposure") is None
        if lacks_exposure and hasattr(self, "result_") and self.result_._native.has_sizes():
            raise ValueError(
                "the fitted data have an exposure, so these need one too. scikit-learn passes it "
                "to score after sklearn.set_config(enable_metadata_routing=True)"
            )
        return hmm, self._read(X, lengths, spec, columns)

    def _sample_sizes(self, sizes: Sizes) -> list[float]:
        """The trials or the exposure of steps to simulate."""
        size = _data.size_of(self._FAMILY, sizes)
        return [] if size is None else list(np.asarray(size, dtype=np.float64).ravel())

    def _described_for(self, X: Any, lengths: Lengths, given: Mapping[str, Any]) -> dict[str, Any]:
        return self._described()

    def _prepared(
        self, X: Observations, lengths: Lengths, columns: Columns
    ) -> tuple[_core.Job, Mapping[str, Any]]:
        """The job, and the ids of its sequences."""
        reading = self._read(X, lengths, self._described_for(X, lengths, columns), columns)
        return _core.Job(self._request(reading.spec), reading.data), reading.ids

    def _require_attributes(self) -> None:
        for parameter in self._PARAMETERS:
            if not hasattr(self, parameter.attribute):
                raise not_fitted(f"call fit, or set {parameter.attribute}")

    def _emissions(self) -> Reals:
        """The emission parameters of each state, in the order of the library's names."""
        return np.hstack([self._rows(own) for own in self._PARAMETERS[len(CHAIN) :]])

    def _values(self) -> list[float]:
        """The attributes, in the order of the library's names."""
        self._require_attributes()
        return list(np.concatenate([*map(self._rows, CHAIN), self._emissions()], None).tolist())

    def _point(self) -> _Point:
        key, last = _core.fingerprint(self, self._POINT), _POINTS.get(self)
        if last is None or key is None or last.key != key:
            self._require_attributes()
            spec = self._structure()
            hmm = _core.Hmm(to_json({**spec, "condition-on": self.condition_on}), self._values())
            if len(self._columns) == 1 and "responses" not in spec:
                spec["column"] = self._columns[0]
            last = _POINTS[self] = _Point(key, hmm, spec)
        return last

    def _assign_emissions(self, rows: Reals, width: int) -> None:
        """The reverse of `_emissions`, for so many features."""
        parameters = self._PARAMETERS[len(CHAIN) :]
        for parameter, own in zip(parameters, np.hsplit(rows, len(parameters)), strict=True):
            setattr(self, parameter.attribute, own.reshape(self._shape(parameter)).copy())

    def _adopt(self, core: _core.Fit, ids: Mapping[str, Any]) -> Self:
        """Sets the attributes from a fit."""
        k, values = self.n_components, core.point()
        self.startprob_, self.transmat_ = values[:k], values[k : k + k * k].reshape(k, k)
        self._columns = tuple(core.columns())
        self._assign_emissions(values[k + k * k :].reshape(k, -1), len(self._columns) or 1)
        self.result_, self.method_ = Fit(core, ids), core.method()
        self.monitor_ = Monitor(core.converged(), self.result_)
        self.log_evidence_ = (core.log_evidence() or (None,))[0]
        return self

    def _fitted(self, core: _core.Fit, ids: Mapping[str, Any]) -> Self:
        self._adopt(core, ids)
        if complaint := core.complaint():
            warnings.warn(complaint, RuntimeWarning, stacklevel=3)
        if self.verbose:
            print(self.summary(), file=sys.stderr)
        return self

    def _result(self) -> Fit:
        if not hasattr(self, "result_"):
            raise not_fitted("call fit first")
        return self.result_

    def fit(self, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]) -> Self:
        """Estimates the parameters.

        `X` is a sequence of numbers or symbols with None or NaN for missing, a list of sequences,
        sequences end to end with their `lengths`, or a data frame. See `Columns` for the rest.
        """
        job, ids = self._prepared(X, lengths, columns)
        if not hasattr(self, "result_"):
            for attribute, letter, _ in self._PARAMETERS:
                unused = all(
                    own is None or letter in own for own in (self.params, self.init_params)
                )
                if unused and hasattr(self, attribute):
                    message = f"fit overwrites {attribute} unless init_params lacks {letter!r}"
                    warnings.warn(message, stacklevel=2)
        core, unused_settings = job.fit()
        if unused_settings:
            warnings.warn(unused_settings, stacklevel=2)
        return self._fitted(core, ids)

    def partial_fit(
        self,
        X: Observations,
        lengths: Lengths = None,
        *,
        new_sequence: bool = False,
        **columns: Unpack[Columns],
    ) -> Self:
        """Adds observations, which carry on the last sequence unless `new_sequence` is set.

        An exact fit extends its table. The first call settles the model, with its priors.
        """
        if not hasattr(self, "result_"):
            return self.fit(X, lengths, **columns)
        fit, fitted = self.result_._native, self.result_._spec
        structure = self._structure()
        if any(fitted[name] != structure.get(name, fitted[name]) for name in _SETTLED):
            raise ValueError("the states, symbols or memory have changed, so call fit")
        more = self._read(X, lengths, fitted, columns)
        data = more.data.apart() if new_sequence else more.data
        return self._fitted(fit.continued(data), {**self.result_._ids, **more.ids})

    def summary(self) -> Report:
        """The estimates of the fit with their intervals, and the evidence."""
        return self._result().summary()

    def save(self, path: str | PathLike[str]) -> None:
        """Keeps the fit in a file that `load` and the command line's `--load` read."""
        fit = self._result()
        fitted, current = fit._native.point(), self._values()
        if len(current) != len(fitted) or not np.allclose(current, fitted, rtol=1e-12, atol=0):
            raise ValueError(
                "the attributes have changed since the fit. given(X).save(path) keeps them as they "
                "are, and result_.save(path) keeps the fit"
            )
        fit.save(path)

    def given(self, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]) -> Fit:
        """The attributes as fixed values on these data, to forecast, tabulate or plot."""
        hmm, reading = self._at_attributes(X, lengths, columns)
        return Fit(hmm.given(reading.data, self._request({})), reading.ids)

    def score(self, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]) -> float:
        """The log-likelihood, which is minus infinity for impossible data."""
        hmm, reading = self._at_attributes(X, lengths, columns)
        return hmm.log_likelihood(reading.data)

    def predict_proba(
        self,
        X: Observations,
        lengths: Lengths = None,
        *,
        filtered: bool = False,
        **columns: Unpack[Columns],
    ) -> Reals:
        """Each state's probability at each step, given all the data or, if `filtered`, so far."""
        hmm, reading = self._at_attributes(X, lengths, columns)
        rows = hmm.probabilities(reading.data, filtered).reshape(-1, self.n_components)
        return reading.by_row(rows, np.nan)

    def score_samples(
        self, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]
    ) -> tuple[float, Reals]:
        """The results of `score` and `predict_proba`."""
        hmm, reading = self._at_attributes(X, lengths, columns)
        rows = hmm.probabilities(reading.data, False).reshape(-1, self.n_components)
        return hmm.log_likelihood(reading.data), reading.by_row(rows, np.nan)

    def decode(
        self,
        X: Observations,
        lengths: Lengths = None,
        algorithm: str | None = None,
        **columns: Unpack[Columns],
    ) -> tuple[float, States]:
        """The log probability of the likeliest path jointly with the data, and the path.

        With "map", the expected number of correct states and each step's likeliest state.
        """
        algorithm = algorithm or self.algorithm
        if algorithm == "viterbi":
            hmm, reading = self._at_attributes(X, lengths, columns)
            ln_probability, path = hmm.viterbi(reading.data)
            return ln_probability, reading.by_row(path, -1)
        if algorithm != "map":
            raise ValueError(f"the algorithm must be 'viterbi' or 'map', not {algorithm!r}")
        rows = self.predict_proba(X, lengths, **columns)
        best = rows.max(axis=1)
        return float(np.nansum(best)), np.where(np.isnan(best), -1, rows.argmax(axis=1))

    def predict(
        self, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]
    ) -> States:
        """The path of `decode`, with -1 at a step that memory conditions on."""
        return self.decode(X, lengths, **columns)[1]

    def _criteria(self, X: Observations, lengths: Lengths, columns: Columns) -> list[float]:
        data = self._at_attributes(X, lengths, columns)[1].data
        structure = self._structure()
        spec = self._described(structure) | structure
        return _core.Job(self._request(spec), data).criteria()

    def aic(self, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]) -> float:
        """Akaike's criterion, at the maximum of the likelihood on these data."""
        return self._criteria(X, lengths, columns)[1]

    def bic(self, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]) -> float:
        """The Bayesian information criterion, at the maximum of the likelihood on these data."""
        return self._criteria(X, lengths, columns)[2]

    def sample(
        self,
        n_samples: int = 1,
        random_state: Seed = None,
        currstate: int | None = None,
        **sizes: Unpack[Sizes],
    ) -> tuple[NDArray[Any], States]:
        """A row of features for each step, and the states, starting in `currstate` if given."""
        if currstate is None:
            hmm = self._point().hmm
        else:
            values, k = self._values(), self.n_components
            if currstate not in range(k):
                raise ValueError(f"currstate must be from 0 to {k - 1}, not {currstate!r}")
            values[:k] = [float(state == currstate) for state in range(k)]
            hmm = _core.Hmm(to_json(self._structure()), values)
        observed, states = hmm.simulate(
            whole(n_samples, "n_samples"),
            self._sample_sizes(sizes),
            seed_of(self.random_state if random_state is None else random_state),
        )
        symbols = _data.alphabet(self._structure().get("symbols", []))
        return _data.simulated(observed, n_samples, self._FAMILY, symbols), states

    def get_stationary_distribution(self) -> Reals:
        """The share of time in each state in the long run. It needs only `transmat_`."""
        if not hasattr(self, "transmat_"):
            raise not_fitted("call fit, or set transmat_")
        # The start and the emissions play no part, so any will do.
        k, transitions = self.n_components, self._rows(CHAIN[1])
        values = np.concatenate([np.full(k, 1 / k), transitions, np.ones(k)], None).tolist()
        shares = _core.Hmm(to_json({"family": "poisson", "states": k}), values).stationary()
        if shares is None:
            raise ValueError("the transitions have no unique stationary distribution")
        return np.array(shares)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        accepted = InputTags(one_d_array=True, allow_nan=True)
        return Tags(
            estimator_type=None, target_tags=TargetTags(required=False), input_tags=accepted
        )

    def get_metadata_routing(self) -> Any:
        """Asks scikit-learn to pass on the columns that go with the observations."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.partial_fit, request.score, request.predict):
            for column in ("lengths", *Columns.__annotations__):
                method.add_request(param=column, alias=True)
        return request
