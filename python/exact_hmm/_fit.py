"""A fit, and everything that is read from it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _data, _draws, _reading, _table, _tidy
from ._arguments import Seed, seed_of, whole
from ._data import Columns, Lengths, Observations, Reals, Sizes, States
from ._draws import Draws
from ._report import Decoding, Figure, Labels, Report
from ._table import Scenario

if TYPE_CHECKING:
    import arviz


class Measured(NamedTuple):
    """A number, with its Monte Carlo error unless it is exact."""

    value: float
    mc_error: float | None


class Fractions(NamedTuple):
    """The probability of the data and the posterior means, in lowest terms."""

    evidence: Fraction
    means: dict[str, Fraction]


def _count(count: int | None) -> int | None:
    return None if count is None else whole(count, "count")


class Distribution:
    """The posterior or the prior of one parameter. Its methods take numbers or arrays."""

    def __init__(self, fit: Fit, name: str, prior: bool) -> None:
        self._fit, self._name, self._prior = fit, name, prior

    def _evaluate(self, what: str, at: ArrayLike) -> Reals:
        points, own = np.asarray(at, dtype=np.float64), self._fit._distributions(self._prior)
        values = own[self._name].evaluate(what, points.ravel().tolist())
        return np.array(values).reshape(points.shape)[()]

    def quantile(self, p: ArrayLike) -> Reals:
        """The value with probability `p` below it."""
        if not np.all((np.asarray(p) > 0) & (np.asarray(p) < 1)):
            raise ValueError(f"a quantile needs a probability between 0 and 1, not {p!r}")
        return self._evaluate("quantile", p)

    def cdf(self, value: ArrayLike) -> Reals:
        """The probability of at most `value`."""
        return self._evaluate("cdf", value)

    def density(self, value: ArrayLike) -> Reals:
        """The density at `value`, or NaN for a fixed parameter."""
        return self._evaluate("density", value)


class Fit:
    """An exact posterior, a sampled one, or a mode, with the data behind it. It never changes.

    What a posterior gives has the parameters integrated out. A fit comes from an estimator's
    `result_` or `given`.
    """

    def __init__(self, core: _core.Fit, ids: Mapping[str, Any]) -> None:
        self._native, self._ids = core, dict(ids)

    @cached_property
    def _native(self) -> _core.Fit:
        # A pickle holds no table of counts, so that is rebuilt when it is first needed.
        return _core.Fit.from_json(*self._kept)

    @cached_property
    def _kept(self) -> tuple[str, int]:
        return self._native.to_json()

    @cached_property
    def _summary(self) -> Report:
        return Report(self._native.summary())

    @cached_property
    def _spec(self) -> dict[str, Any]:
        return dict(json.loads(self._native.spec()))

    def __getstate__(self) -> dict[str, Any]:
        return {"_kept": self._kept, "_summary": self._summary, "_ids": self._ids}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of version 0.1.0 has no ids.
        vars(self).update({"_ids": {}} | state)

    def __repr__(self) -> str:
        return repr(self._summary)

    def _distributions(self, prior: bool) -> dict[str, _core.Distribution]:
        made: dict[bool, dict[str, _core.Distribution]] = vars(self).setdefault("_made", {})
        if prior not in made:
            made[prior] = dict(zip(self.names, self._native.distributions(prior), strict=True))
        return made[prior]

    @property
    def names(self) -> list[str]:
        """The name of every parameter, such as `transition[0,1]`."""
        return self._native.names()

    @property
    def estimates(self) -> dict[str, float]:
        """The posterior means or the mode, by name."""
        return dict(zip(self.names, self._native.estimates().tolist(), strict=True))

    @property
    def log_evidence(self) -> Measured | None:
        """The log probability of the data under the prior. None for a mode."""
        evidence = self._native.log_evidence()
        return Measured(*evidence) if evidence else None

    def summary(self) -> Report:
        """The estimates with their intervals, and the evidence. Worked out once."""
        return self._summary

    def fractions(self) -> Fractions:
        """The evidence and the means as true fractions."""
        fractions = self._native.fractions()
        if fractions is None:
            raise ValueError("fractions need a fit with rational=True")
        return Fractions(fractions[0], dict(zip(self.names, fractions[1], strict=True)))

    def distribution(self, name: str, prior: bool = False) -> Distribution:
        """The posterior of one parameter, or its prior under the same order."""
        if name not in self._distributions(prior):
            raise ValueError(f"no parameter {name!r}; the model has {', '.join(self.names)}")
        return Distribution(self, name, prior)

    def covariance(self) -> Reals:
        """The covariance matrix of the parameters, in the order of `names`."""
        return np.array(self._native.covariance()).reshape(len(self.names), -1)

    def sensitivity(self, strengths: Iterable[float] = ()) -> Report:
        """The estimates and the evidence under priors of other strengths: by default 0.5 and 2."""
        return Report(self._native.sensitivity(list(strengths)))

    def decode(self, sequence: Any = ()) -> Decoding:
        """The probability of each state at each step, given all the data and so far, and a path.

        `sequence` keeps only the one with this id, or those with a list of ids.
        """
        names = {own: name for name, own in self._ids.items()}
        is_one = not _data.is_list(sequence) or (isinstance(sequence, tuple) and sequence in names)
        ids = [names.get(own, str(own)) for own in ([sequence] if is_one else sequence)]
        return Decoding(self._native.decode(ids), self._ids)

    def forecast(
        self,
        steps: int = 1,
        covariates: Mapping[str, Any] | None = None,
        scenario: Scenario = (),
        at_least: ArrayLike = (),
        **sizes: Unpack[Sizes],
    ) -> Report:
        """The states and observations of the next steps of the last sequence.

        Each of `covariates` has one value for all steps, or one for each. One that the sequence
        never changes can be left out. A `scenario` of hidden states, given likewise, adds a second
        forecast with the states held there. `at_least` adds the probability of each such value or
        more.
        """
        future = _table.new_steps(self._spec, covariates, sizes, scenario, at_least)
        return Report(self._native.forecast(whole(steps, "steps"), future), self._ids)

    def future_paths(
        self,
        steps: int = 1,
        count: int = 1000,
        covariates: Mapping[str, Any] | None = None,
        scenario: Scenario = (),
        random_state: Seed = None,
        **sizes: Unpack[Sizes],
    ) -> dict[str, NDArray[Any]]:
        """Draws of the next steps, as columns. Each has its own draw of the parameters."""
        future, seed = (
            _table.new_steps(self._spec, covariates, sizes, scenario),
            seed_of(random_state),
        )
        steps, count = whole(steps, "steps"), whole(count, "count")
        return self._arrays(self._native.future_paths(steps, future, count, seed))

    def score(
        self, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]
    ) -> Measured:
        """The log probability of new sequences, given the data of this fit."""
        return Measured(*self._native.score(_reading.read(X, lengths, self._spec, columns).data))

    def applied_to(
        self, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]
    ) -> Fit:
        """The fit for decoding or forecasting other sequences.

        A mode keeps its values. A posterior takes the sequences in after its own, so their steps
        are the last of its decoding.
        """
        other = _reading.read(X, lengths, self._spec, columns)
        return Fit(self._native.applied_to(other.data), {**self._ids, **other.ids})

    def draws(
        self, count: int | None = None, random_state: Seed = None, derived: bool = False
    ) -> Draws:
        """Draws of the parameters, which from an exact fit are independent.

        By default there are 4,000, or all of a sampler's if it kept fewer. `derived` gives the
        stationary distribution, the expected spells and the differences between states in their
        place.
        """
        return Draws._of(*self._native.draws(_count(count), seed_of(random_state), derived))

    def to_arviz(
        self,
        count: int | None = None,
        random_state: Seed = None,
        unit: Literal["sequence", "step"] | None = None,
    ) -> arviz.InferenceData:
        """Draws with the data, a replicate of them and their log-likelihood. Needs ArviZ.

        `unit` is what `loo` leaves out: by default a sequence of a panel, or else a step, whose
        likelihood is given all the other steps.
        """
        joint = self._native.joint_draws(_count(count), seed_of(random_state), _core.to_json(unit))
        return _draws.joint_to_arviz(joint, self._spec)

    def paths(self, count: int = 1, random_state: Seed = None) -> States:
        """Draws of the hidden path given the data, of shape (count, steps)."""
        return self._native.paths(whole(count, "count"), seed_of(random_state)).reshape(count, -1)

    def sample(
        self, n_samples: int = 1, random_state: Seed = None, **sizes: Unpack[Sizes]
    ) -> tuple[NDArray[Any], States]:
        """A new sequence and its states, from one draw of the posterior or from the mode."""
        if self._spec.get("responses") or _table.covariates(self._spec):
            raise ValueError("this model has several columns, so use simulate")
        family = self._spec["family"]
        values, states = self._native.simulate(
            whole(n_samples, "n_samples"), _data.size_of(family, sizes), seed_of(random_state)
        )
        symbols = _data.alphabet(self._native.symbols())
        return _data.simulated(values, n_samples, family, symbols), states

    def simulate(
        self,
        lengths: int | Iterable[int],
        covariates: Mapping[str, Any] | None = None,
        random_state: Seed = None,
        replicates: int | None = None,
        **sizes: Unpack[Sizes],
    ) -> dict[str, NDArray[Any]]:
        """The same for several sequences or columns: a dict with the states, and every column.

        A covariate has one value for all steps, one for each step, or one for each sequence. Each
        of several `replicates` has its own draw of the parameters.
        """
        new, seed = _table.new_steps(self._spec, covariates, sizes), seed_of(random_state)
        lengths = _table.simulated_lengths(lengths)
        return _table.simulated(self._native.simulate_columns(lengths, new, replicates, seed))

    def replicates(self, count: int = 1, random_state: Seed = None) -> dict[str, NDArray[Any]]:
        """Simulations with the ids, times, gaps, sizes and covariates of the data."""
        columns = self._native.replicates(whole(count, "count"), seed_of(random_state))
        return self._arrays(columns)

    def _arrays(self, columns: str) -> dict[str, NDArray[Any]]:
        restored = _tidy.restored(json.loads(columns), self._ids)
        return {name: np.array(values) for name, values in restored.items()}

    def plot(self, kind: str | None = None, **labels: Unpack[Labels]) -> Figure:
        """The figure of the "parameters", "transitions", "distribution" or "effects"."""
        return Report(self._native.drawn()).plot(kind, **labels)

    def save(self, path: str | PathLike[str]) -> None:
        """Keeps the fit in a file that `load` and the command line's `--load` read."""
        self._native.save(path)
