"""Exact Bayesian estimates for hidden Markov models, behind the interface of hmmlearn."""

from . import hmm
from ._analysis import Cost, PathCount, check, compare, cost, count_paths, fit_each, select
from ._core import __version__
from ._data import Columns
from ._draws import Draws
from ._estimator import BaseHMM
from ._fit import Distribution, Fit, Fractions, Measured
from ._general import HMM
from ._report import Decoding, Figure, Report
from ._study import Study, join_studies, study
from .hmm import (
    BinomialHMM,
    CategoricalHMM,
    DoubleChainHMM,
    GammaHMM,
    GaussianHMM,
    MultinomialHMM,
    NegativeBinomialHMM,
    PoissonHMM,
    load,
)

__all__ = [
    "HMM",
    "BaseHMM",
    "BinomialHMM",
    "CategoricalHMM",
    "Columns",
    "Cost",
    "Decoding",
    "Distribution",
    "DoubleChainHMM",
    "Draws",
    "Figure",
    "Fit",
    "Fractions",
    "GammaHMM",
    "GaussianHMM",
    "Measured",
    "MultinomialHMM",
    "NegativeBinomialHMM",
    "PathCount",
    "PoissonHMM",
    "Report",
    "Study",
    "__version__",
    "check",
    "compare",
    "cost",
    "count_paths",
    "fit_each",
    "hmm",
    "join_studies",
    "load",
    "select",
    "study",
]
