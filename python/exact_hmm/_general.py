"""The estimator for data with named columns."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from types import MappingProxyType
from typing import Any, Self, Unpack

from numpy.typing import NDArray

from . import _core, _data, _reading, _table
from ._arguments import present, seed_of
from ._data import Columns, Lengths, Sizes
from ._fit import Fit
from ._report import Report
from ._settings import Refused, Settings
from ._status import not_fitted

# Settings that pass to the library's description under their own names.
OWN = (
    *_table.PREDICTORS, "family", "symbols", "covariance_type", "zero_inflated", "tie",
    "covariates", "prior_slope", "shared_path", "state_memory", "mtd",
)  # fmt: skip
_Names = str | Iterable[str] | None


@dataclass(eq=False, repr=False, kw_only=True)
class HMM(Settings):
    """A model of several responses, with groups, regressions and ties.

    `X` is a data frame, or a dict of columns. The results are in `result_`, by name.

    Parameters
    ----------
    responses
        The name of a column, a list of them, or a dict that gives each its family. In place of a
        family it may give settings, such as `{"family": "poisson", "prior_rate": (1, 1)}`.
    family
        That of every response without its own. "multivariate-normal" and "multinomial" are one
        distribution over all of them.
    covariance_type
        "full", "diagonal", "spherical" or "tied", for the multivariate normal.
    zero_inflated
        Whether gamma and Poisson responses have a further mass at zero.
    start_by, transition_by, emission_by
        Columns whose levels each have parameters of their own.
    start_on, transition_on, emission_on
        Numeric columns to regress on. The transition into a step uses that step's values.
    covariates
        The `levels`, or the `centre` and `scale`, of such columns. By default those of the data.
    tie
        Emission parameters that have one value for all states, such as "sd".
    shared_path
        Whether all sequences follow one hidden path. They start together, so pad late ones with
        `None`.
    state_memory
        How many earlier states the next depends on.
    mtd
        Whether a `memory` or a `state_memory` above 1 is a mixture transition distribution.
    symbols, memory, prior_emission, prior_rate, prior_range, prior_normal, prior_mean, prior_slope
        As in a model file.

    See `BaseHMM` for the rest.
    """

    responses: _Names | Mapping[str, str | Mapping[str, Any] | None] = None
    family: str | None = None
    covariance_type: str | None = None
    zero_inflated: bool | None = None
    start_by: _Names = None
    transition_by: _Names = None
    emission_by: _Names = None
    start_on: _Names = None
    transition_on: _Names = None
    emission_on: _Names = None
    covariates: Mapping[str, Mapping[str, Any]] | None = None
    tie: _Names = None
    symbols: Iterable[Any] | None = None
    memory: int | None = None
    shared_path: bool | None = None
    state_memory: int | None = None
    mtd: bool | None = None
    prior_emission: float | tuple[float, float] | None = None
    prior_rate: tuple[float, float] | None = None
    prior_range: tuple[float, float, float, float] | None = None
    prior_normal: tuple[float, float, float, float] | None = None
    prior_mean: tuple[float, float] | None = None
    prior_slope: float | None = None

    _FAMILY = ""
    _PARAMETERS = ()
    _REFUSED = MappingProxyType(
        {
            "startprob_prior": Refused("give prior"),
            "transmat_prior": Refused("give prior"),
            "params": Refused("give fixed"),
            "init_params": Refused("give initial"),
        }
    )

    def _described(self, emissions: Mapping[str, Any] | None = None) -> dict[str, Any]:
        spec = super()._described(emissions) | {n.replace("_", "-"): getattr(self, n) for n in OWN}
        each = self.responses
        if not isinstance(each, Mapping):
            each = dict.fromkeys(_table.names(each))
        spec["responses"] = [_response(name, own) for name, own in each.items()]
        if self.symbols is not None:
            spec["symbols"] = list(map(_data.label, self.symbols))
        return present(spec)

    def _prepared(
        self, X: Any, lengths: Lengths, columns: Columns
    ) -> tuple[_core.Job, Mapping[str, Any]]:
        reading = _reading.read(X, lengths, self._described(), columns)
        return _core.Job(self._request(reading.spec), reading.data), reading.ids

    def fit(self, X: Any, lengths: Lengths = None, **columns: Unpack[Columns]) -> Self:
        """Estimates the parameters.

        An `id` or `lengths` tells the sequences apart, or else the columns hold lists of them.
        `trials` and `exposure` may be dicts with an entry for each response. See `Columns`.
        """
        job, ids = self._prepared(X, lengths, columns)
        core, unused_settings = job.fit()
        if unused_settings:
            warnings.warn(unused_settings, stacklevel=2)
        if complaint := core.complaint():
            warnings.warn(complaint, RuntimeWarning, stacklevel=2)
        self._adopt(core, ids)
        if self.verbose:
            print(self.summary(), file=sys.stderr)
        return self

    def _adopt(self, core: _core.Fit, ids: Mapping[str, Any]) -> Self:
        self.result_, self.method_ = Fit(core, ids), core.method()
        return self

    def _fitted(self) -> Fit:
        if not hasattr(self, "result_"):
            raise not_fitted("call fit first")
        return self.result_

    def summary(self) -> Report:
        """The estimates with their intervals, the differences between groups, and the evidence."""
        return self._fitted().summary()

    def save(self, path: str | PathLike[str]) -> None:
        """Keeps the fit in a file, which `load` and the command line's `--load` open."""
        self._fitted().save(path)

    def simulate(
        self,
        lengths: int | Iterable[int],
        covariates: Mapping[str, Any] | None = None,
        replicates: int | None = None,
        **sizes: Unpack[Sizes],
    ) -> dict[str, NDArray[Any]]:
        """Columns drawn at the `fixed` values, and at one draw from the prior of the rest.

        `result_.simulate` draws from a fit. A covariate has one value for all steps, one for each
        step, or one for each sequence.
        """
        spec = self._described()
        request = _core.to_json({"model": spec, "seed": seed_of(self.random_state)})
        new = _table.new_steps(spec, covariates, sizes)
        return _table.simulated(
            _core.simulate_columns(request, _table.simulated_lengths(lengths), new, replicates)
        )


def _response(column: str, own: str | Mapping[str, Any] | None) -> dict[str, Any]:
    settings = own if isinstance(own, Mapping) else {"family": own}
    return {name.replace("_", "-"): value for name, value in settings.items()} | {"column": column}
