"""Questions about a model and its data. Each uses only an estimator's settings."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple, Unpack

from ._arguments import whole
from ._core import HOLD_OUT, to_json
from ._data import Columns, Lengths, Observations
from ._estimator import BaseHMM
from ._general import HMM
from ._report import Report

Estimator = BaseHMM | HMM


class PathCount(NamedTuple):
    """The number of hidden paths that share one sufficient statistic."""

    starts: list[int]
    last: int
    transitions: list[list[int]]
    emissions: list[list[float]]
    paths: int


class Cost(NamedTuple):
    """Bounds on the cells and the bytes of an exact fit, and its nominal seconds of one core."""

    cells: float
    memory: float
    seconds: float


def select(
    model: Estimator,
    X: Observations,
    lengths: Lengths = None,
    *,
    states: Iterable[int] = (),
    memory: Iterable[int] = (),
    state_memory: Iterable[int] = (),
    bic: Literal["observations", "sequences"] | None = None,
    **columns: Unpack[Columns],
) -> Report:
    """Ranks numbers of states and lengths of memory by evidence, with AIC and BIC at the mode.

    By default it tries 1 to 3 states, and for symbols a memory of 0 and 1. If the model has
    `mtd`, each memory above 1 is tried with and without mixture transitions. `bic` ranks by the
    BIC of that sample size instead. A `verbose` model prints each candidate as it finishes.
    """
    choices = {
        "states": [whole(own, "each of states") for own in states],
        "memories": [whole(own, "each of memory") for own in memory],
        "state_memories": [whole(own, "each of state_memory") for own in state_memory],
        "bic": bic,
    }
    job, ids = model._prepared(X, lengths, columns)
    return Report(job.select(to_json(choices), model.verbose), ids)


def compare(
    model: Estimator, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]
) -> Report:
    """The posterior mean beside the Baum-Welch mode."""
    return Report(model._prepared(X, lengths, columns)[0].compare())


def check(
    model: Estimator,
    X: Observations,
    lengths: Lengths = None,
    *,
    hold_out: float = HOLD_OUT,
    **columns: Unpack[Columns],
) -> Report:
    """Predictive checks, residuals, and scores of the share `hold_out` under a fit to the rest."""
    job, ids = model._prepared(X, lengths, columns)
    return Report(job.check(hold_out), ids)


def fit_each(
    model: Estimator, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]
) -> list[Report | ValueError]:
    """Fits each sequence by itself on all cores, and gives its summary or else its error."""
    outcomes = model._prepared(X, lengths, columns)[0].fit_each()
    return [Report(own) if own else ValueError(error) for own, error in outcomes]


def count_paths(
    model: Estimator, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]
) -> list[PathCount]:
    """The table of path counts, in no particular order."""
    return model._prepared(X, lengths, columns)[0].count(PathCount)


def cost(
    model: Estimator, X: Observations, lengths: Lengths = None, **columns: Unpack[Columns]
) -> Cost:
    """What an exact fit would take, without doing it."""
    return Cost(*model._prepared(X, lengths, columns)[0].cost())
