"""Every command, Python method and R function, for every family, on awkward data of three sizes.

Prints milliseconds. Arguments choose among `commands`, `python` and `r`, the shapes, the sizes and
the commands, of which those that load a fit need `save`. A cell that takes over `LIMIT` seconds
shows `>`, and one that is refused shows `-`. `benches/wide` builds the product and runs this.
"""

import itertools
import multiprocessing
import os
import pickle
import re
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import exact_hmm as eh

PROGRAM = os.environ.get(
    "PROGRAM", Path(__file__).resolve().parents[1] / "target/release/exact-hmm"
)
SIZES = (8, 60, 600)
LIMIT = float(os.environ.get("LIMIT", 60))


class Shape(NamedTuple):
    """How values arise from a two-state path, and the model that is fitted to them."""

    draw: Callable[[np.random.Generator, Any], Any]
    estimator: Callable[[], eh.BaseHMM | eh.HMM]
    options: str = ""
    in_r: str = "y ~ 1"
    switching: float = 0.15
    missing: float = 0.0
    each: int | None = None
    covariate: tuple[str, str] | None = None


def binary(random: np.random.Generator, path: Any) -> Any:
    return random.random(len(path)) < 0.15 + 0.65 * path


def counts(random: np.random.Generator, path: Any) -> Any:
    return random.poisson(0.3 + 2 * path)


def measurements(random: np.random.Generator, path: Any) -> Any:
    return random.normal(2.5 * path)


def general(responses: Any = "y", **settings: Any) -> Callable[[], eh.HMM]:
    return partial(eh.HMM, responses=responses, **settings)


SHAPES = {
    "long-runs": Shape(lambda r, path: path, eh.CategoricalHMM, switching=0.02),
    "gaps": Shape(binary, eh.CategoricalHMM, missing=0.3),
    "short-sequences": Shape(binary, eh.CategoricalHMM, each=4),
    "skewed-symbols": Shape(
        lambda r, path: np.minimum(r.geometric(0.9 - 0.3 * path) - 1, 3),
        partial(eh.CategoricalHMM, n_features=4),
        "--symbols 0,1,2,3",
        "factor(y, 0:3) ~ 1",
    ),
    "three-states": Shape(binary, partial(eh.CategoricalHMM, 3), "--states 3", "y ~ 1, states = 3"),
    "double-chain": Shape(binary, eh.DoubleChainHMM, "--memory 1", "y ~ 1, memory = 1"),
    "double-chain-gaps": Shape(
        binary, eh.DoubleChainHMM, "--memory 1", "y ~ 1, memory = 1", missing=0.1
    ),
    "small-counts": Shape(counts, eh.PoissonHMM, "--family poisson", "y ~ 1, family = poisson"),
    "large-counts": Shape(
        lambda r, path: r.poisson(2000 + 150 * path),
        eh.PoissonHMM,
        "--family poisson",
        "y ~ 1, family = poisson",
    ),
    "binomial": Shape(
        lambda r, path: r.binomial(12, 0.1 + 0.3 * path),
        partial(eh.BinomialHMM, n_trials=12),
        "--family binomial --trials trials",
        "y ~ 1, family = binomial, trials = trials",
    ),
    "normal": Shape(measurements, eh.GaussianHMM, "--family normal", "y ~ 1, family = gaussian"),
    "negative-binomial": Shape(
        lambda r, path: r.negative_binomial(4, 0.5 - 0.35 * path),
        eh.NegativeBinomialHMM,
        "--family negative-binomial",
        "y ~ 1, family = 'negative-binomial'",
    ),
    "gamma": Shape(
        lambda r, path: r.gamma(3, 1 + 3 * path),
        eh.GammaHMM,
        "--family gamma",
        "y ~ 1, family = Gamma",
    ),
    "zero-inflated": Shape(
        counts,
        general(family="poisson", zero_inflated=True),
        "--family poisson --zero-inflated",
        "y ~ 1, family = poisson, zero_inflated = TRUE",
    ),
    "groups": Shape(
        binary,
        general(transition_by="arm"),
        "--transition-by arm",
        "y ~ 1, transition = ~arm",
        each=4,
        covariate=("arm", "a"),
    ),
    "regression": Shape(
        counts,
        general(family="poisson", emission_on="x"),
        "--family poisson --emission-on x",
        "y ~ x, family = poisson",
        covariate=("x", "0"),
    ),
    "two-responses": Shape(
        counts,
        general({"y": "poisson", "x": "normal"}),
        "--column x --family poisson --family normal",
        "cbind(y, x) ~ 1, family = c('poisson', 'normal')",
    ),
    "multivariate": Shape(
        measurements,
        general(["y", "x"], family="multivariate-normal"),
        "--column x --family multivariate-normal",
        "cbind(y, x) ~ 1, family = 'multivariate-normal'",
    ),
    "second-order": Shape(
        binary, general(state_memory=2), "--state-memory 2", "y ~ 1, state_memory = 2"
    ),
    "mixture": Shape(
        binary, general(memory=2, mtd=True), "--memory 2 --mtd", "y ~ 1, memory = 2, mtd = TRUE"
    ),
    "shared-path": Shape(
        binary, general(shared_path=True), "--shared-path", "y ~ 1, shared_path = TRUE", each=4
    ),
}

# Each gets the data and the model, unless it names its own input.
COMMANDS = {
    "fit": "fit",
    "save": "fit --save kept.json",
    "plot": "fit --plot fit.svg",
    "covariance": "fit --covariance",
    "draws": "fit --draws 4000",
    "each": "fit --each",
    "sensitivity": "fit --sensitivity",
    "sample": "fit --method sample",
    "baum-welch": "fit --method baum-welch",
    "direct": "fit --method direct",
    "count": "count --csv",
    "decode": "decode",
    "forecast": "forecast --steps 10 {size}",
    "select": "select",
    "check": "check",
    "compare": "compare",
    "score": "score data.csv --column y --id id {columns} --load kept.json",
    "stream": "stream --load kept.json",
    "simulate": "simulate --length 1000 {size} --load kept.json",
}


def simulate(shape: Shape, steps: int) -> list[Any]:
    random = np.random.default_rng(steps)
    path = np.cumsum(random.random(steps) < shape.switching) % 2
    values = shape.draw(random, path).astype(float)
    values[2:][random.random(steps - 2) < shape.missing] = np.nan
    return list(values.reshape(-1, shape.each or steps))


def cell(seconds: float) -> str:
    return ">" if seconds >= LIMIT else f"{float(f'{1e3 * seconds:.2g}'):g}"


def run(arguments: str, folder: str, lines: str) -> str:
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    command = [str(PROGRAM), *arguments.split()]
    with subprocess.Popen(
        command, cwd=folder, text=True, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet
    ) as child:
        # A timeout of `communicate` itself would poll, and so round the time up.
        timer = threading.Timer(LIMIT, child.kill)
        timer.start()
        child.communicate(lines)
        timer.cancel()
    return cell(time.perf_counter() - start) if child.returncode <= 0 else "-"


def columns(sequences: list[Any]) -> dict[str, Any]:
    """The values as `y`, with a number of trials, a group, and a covariate that is only noise."""
    ids = np.repeat(range(len(sequences)), len(sequences[0]))
    return {
        "id": np.char.add("s", ids.astype(str)),
        "y": np.concatenate(sequences),
        "trials": np.full(len(ids), 12),
        "arm": np.array(["a", "b"])[ids % 2],
        "x": np.random.default_rng(0).normal(size=len(ids)).round(3),
    }


def write(sequences: list[Any], folder: str) -> None:
    table = columns(sequences)
    table["y"] = [f"{y:.6g}".replace("nan", "NA") for y in table["y"]]
    rows = [table, *zip(*table.values(), strict=True)]
    Path(folder, "data.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def commands(shape: Shape, sequences: list[Any]) -> dict[str, str]:
    has_trials = "trials" in shape.options
    more_columns = " ".join(re.findall(r"--(?:column|trials) \w+", shape.options))
    ahead = f"--covariate {'='.join(shape.covariate)}" if shape.covariate else ""
    size, times = "--size 12" if has_trials else ahead, {}
    with tempfile.TemporaryDirectory() as folder:
        write(sequences, folder)
        for name in chosen(COMMANDS):
            command = COMMANDS[name].format(columns=more_columns, size=size)
            if "--load" not in command:
                command += f" data.csv --column y --id id {shape.options}"
            lines = f"{sequences[0][0]:.6g}{',12' * has_trials}\n" * 3 * (name == "stream")
            times[name] = run(command, folder, lines)
    return times


def methods(shape: Shape, sequences: list[Any]) -> dict[str, Callable[[], object]]:
    """Those of a fit, and then those of hmmlearn where the estimator has them."""
    is_general = isinstance(shape.estimator(), eh.HMM)
    x, ids = (columns(sequences), {"id": "id"}) if is_general else (sequences, {})
    model = shape.estimator().fit(x, **ids)
    fit, size = model.result_, {"trials": 12} if "trials" in shape.options else {}
    ahead = size | {"covariates": dict([shape.covariate] if shape.covariate else [])}
    of_fit = {
        "fit": lambda: shape.estimator().fit(x, **ids).summary(),
        "decode": lambda: fit.decode().probabilities,
        "forecast": lambda: fit.forecast(10, **ahead),
        "future_paths": lambda: fit.future_paths(10, **ahead),
        "covariance": fit.covariance,
        "quantile": lambda: eh.Fit(fit._native, {}).distribution(fit.names[-1]).quantile(0.1),
        "draws": lambda: fit.draws(1000),
        "paths": lambda: fit.paths(1000),
        "simulate": lambda: fit.simulate(1000, **ahead),
        "replicates": lambda: fit.replicates(100),
        "Fit.score": lambda: fit.score(x, **ids, **size),
        "plot": fit.plot,
        "pickle": lambda: pickle.loads(pickle.dumps(model)).result_.estimates,
        "cost": lambda: eh.cost(model, x, **ids),
    }
    of_hmmlearn = {
        "score": lambda: model.score(x),
        "predict": lambda: model.predict(x),
        "predict_proba": lambda: model.predict_proba(x),
        "aic": lambda: model.aic(x),
        "sample": lambda: model.sample(1000),
        "partial_fit": lambda: model._adopt(fit._native, {}).partial_fit(x[0][:1]),
    }
    return of_fit if is_general else of_fit | of_hmmlearn


def least(work: Callable[[], object], result: Any) -> None:
    best, end = LIMIT, time.perf_counter() + 0.05
    try:
        while (start := time.perf_counter()) < end:
            work()
            best = min(best, time.perf_counter() - start)
    except ValueError:
        best = -1
    result.value = best


def python(shape: Shape, sequences: list[Any]) -> dict[str, str]:
    """Each method runs in a process of its own, so that it can be stopped."""
    times, fork = {}, multiprocessing.get_context("fork")
    for name, work in methods(shape, sequences).items():
        result = fork.Value("d", LIMIT)
        child = fork.Process(target=least, args=(work, result))
        child.start()
        child.join(LIMIT)
        child.kill()
        times[name] = "-" if result.value < 0 else cell(result.value)
    return times


def r(shape: Shape, sequences: list[Any]) -> dict[str, str]:
    script = Path(__file__).resolve().with_suffix(".R")
    with tempfile.TemporaryDirectory() as folder:
        write(sequences, folder)
        command = ["Rscript", str(script), shape.in_r, str(LIMIT)]
        lines = subprocess.check_output(command, cwd=folder, text=True).splitlines()
    return {name: "-" if own == "NA" else cell(float(own)) for name, own in map(str.split, lines)}


def chosen(choices: Iterable[Any]) -> list[Any]:
    return [own for own in choices if str(own) in sys.argv] or list(choices)


def main() -> None:
    warnings.simplefilter("ignore")
    parts, header = {"commands": commands, "python": python, "r": r}, None
    for part in chosen(parts):
        for name, steps in itertools.product(chosen(SHAPES), chosen(SIZES)):
            times = parts[part](SHAPES[name], simulate(SHAPES[name], steps))
            if header != (header := " | ".join(times)):
                print(f"\n| data | steps | {header} |\n{'|---' * (len(times) + 2)}|")
            print(f"| {name} | {steps} | {' | '.join(times.values())} |", flush=True)


if __name__ == "__main__":
    main()
