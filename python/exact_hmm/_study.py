"""Simulation studies of the posterior mean against the mode."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple, Unpack

from . import _core
from ._arguments import whole
from ._core import to_json
from ._data import Sizes
from ._estimator import BaseHMM
from ._features import FeatureHMM
from ._report import Report
from .hmm import CategoricalHMM


class _Design(NamedTuple):
    truth: tuple[str, list[float]] | None
    fitted: str
    lengths: list[int]
    size: float | None
    sequences: int


class Study(Report):
    """The results of a study, with a row for each length and replicate."""

    def __init__(self, source: _core.Report, design: _Design, options: str) -> None:
        super().__init__(source)
        self._design, self._options = design, options


def study(
    truth: BaseHMM | None = None,
    model: BaseHMM | None = None,
    *,
    lengths: Iterable[int] = (_core.STUDY_LENGTH,),
    sequences: int = 1,
    replicates: int | range = _core.STUDY_REPLICATES,
    **sizes: Unpack[Sizes],
) -> Study:
    """Simulates sequences of each length, and estimates each by the posterior mean and the mode.

    The attributes of `truth` are the true values. Without it, each replicate draws a model of two
    states and two symbols. The settings of `model`, or else of `truth`, give the priors, the order,
    the search and the seed. Each replicate has its own seed, so a range of them can run by itself.
    With several `sequences` in each, the averages of their separate modes are compared too.
    """
    model = model or truth or CategoricalHMM()
    if not isinstance(replicates, range):
        replicates = range(whole(replicates, "replicates"))
    if replicates.step != 1:
        raise ValueError("a range of replicates must have a step of 1")
    spec = model._described(
        truth._emitting(truth._features()) if isinstance(truth, FeatureHMM) else None
    )
    values = truth._values() if truth else []
    design = _Design(
        (to_json(truth._structure()), values) if truth else None,
        to_json(spec),
        [whole(length, "each of lengths") for length in lengths],
        next(iter((truth or model)._sample_sizes(sizes)), None),
        whole(sequences, "sequences"),
    )
    first, end = (whole(own, "replicates") for own in (replicates.start, replicates.stop))
    options = model._request(spec)
    return Study(_core.Design(*design).run(first, end, options), design, options)


def join_studies(parts: Iterable[Study]) -> Study:
    """One study from ranges of its replicates that ran apart."""
    parts = list(parts)
    if not parts:
        raise ValueError("there are no studies to join")
    design, options = parts[0]._design, parts[0]._options
    if any((part._design, part._options) != (design, options) for part in parts):
        raise ValueError("the studies differ in more than their replicates")
    rows = [row for part in parts for row in part.rows]
    if len({(row["length"], row["replicate"]) for row in rows}) < len(rows):
        raise ValueError("the ranges of replicates overlap")
    return Study(_core.Design(*design).join(to_json(rows)), design, options)
