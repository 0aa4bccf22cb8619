"""Several responses against hmmlearn and depmixS4, as a table of ratios.

Both sides must first give the same answer. It needs hmmlearn, pandas, and `Rscript` with depmixS4.
"""

import io
import logging
import subprocess
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from hmmlearn.hmm import GaussianHMM
from timing import row, seconds

from exact_hmm import HMM

STARTS = 10
ITERATIONS = 10
# Prints the seconds of each start and the best log-likelihood, and then the data.
DEPMIX = f"""
suppressMessages(library(depmixS4)); data(speed); set.seed(1)
model <- depmix(list(rt ~ 1, corr ~ 1), speed, nstates = 2, transition = ~ Pacc,
  family = list(gaussian(), multinomial("identity")), ntimes = c(168, 134, 137))
took <- system.time(capture.output(best <- max(replicate({STARTS}, logLik(fit(model))))))
cat(took[["elapsed"]] / {STARTS}, best, "\\n"); write.csv(speed, row.names = FALSE)
"""


def depmix() -> None:
    printed = subprocess.run(["Rscript", "-e", DEPMIX], capture_output=True, text=True, check=True)
    first, table = printed.stdout.split("\n", 1)
    theirs, best = map(float, first.split())
    speed = pd.read_csv(io.StringIO(table))
    speed["previous"] = speed["Pacc"].shift(fill_value=0)
    # By basin, every start is random and runs to its end, as theirs do.
    responses = {"rt": "normal", "corr": "categorical"}
    model = HMM(responses=responses, transition_on="previous", n_init=STARTS, winner="basin")
    start = time.process_time()
    model.fit(speed, [168, 134, 137])
    ours = (time.process_time() - start) / STARTS
    assert abs(model.summary().log_likelihood - best) < 1e-3
    row("one start of `speed` with a covariate, in CPU time", "depmixS4", theirs, ours)


def multivariate(states: int, columns: int, length: int) -> None:
    """Both sides take the same steps from the same start."""
    random = np.random.default_rng(states)
    means = random.normal(size=(states, columns))
    path = np.repeat(random.integers(states, size=length // 10), 10)
    X = means[path] + random.normal(size=(length, columns)) + random.normal(size=(length, 1))
    table = {f"x{column}": X[:, column].copy() for column in range(columns)}

    def peer() -> GaussianHMM:
        settings = {"n_iter": ITERATIONS, "tol": 0, "implementation": "scaling"}
        model = GaussianHMM(states, "full", init_params="", covars_prior=0, **settings)
        model.startprob_ = np.full(states, 1 / states)
        model.transmat_ = np.full((states, states), 1 / states)
        model.means_, model.covars_ = means, np.tile(np.eye(columns), (states, 1, 1))
        return model.fit(X)

    initial = {"start": 1 / states, "transition": 1 / states, "correlation": 0}
    for name, own in zip(table, means.T, strict=True):
        initial |= {f"{name}.mean": own.tolist(), f"{name}.sd": 1}
    settings = {"initial": initial, "n_iter": ITERATIONS, "tol": 0, "n_init": 1}
    model = HMM(states, responses=list(table), family="multivariate-normal", **settings)
    ours = partial(model.fit, table)
    assert np.isclose(ours().summary().log_likelihood, peer().score(X), rtol=1e-8)
    work = f"{ITERATIONS} iterations, {states} states, {columns} columns, n = {length}"
    row(work, "hmmlearn", seconds(peer), seconds(ours))


if __name__ == "__main__":
    logging.disable()
    warnings.simplefilter("ignore")
    depmix()
    for size in [(2, 2, 200), (3, 4, 2000), (2, 3, 100_000), (5, 8, 20_000)]:
        multivariate(*size)
