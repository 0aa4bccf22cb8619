"""Every command and Python method, for every family, on awkward data of three sizes.

Prints milliseconds. Arguments choose among `commands` and `python`, the shapes, the sizes and the
commands, of which those that load a fit need `save`. A cell that takes over `LIMIT` seconds shows
`>`, and one that is refused shows `-`. `benches/wide` builds the product and runs this.
"""

import multiprocessing
import os
import pickle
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
    estimator: Callable[[], eh.BaseHMM] | None
    options: str = ""
    switching: float = 0.15
    missing: float = 0.0
    each: int | None = None
    ahead: str = ""


def binary(random: np.random.Generator, path: Any) -> Any:
    return random.random(len(path)) < 0.15 + 0.65 * path


def counts(random: np.random.Generator, path: Any) -> Any:
    return random.poisson(0.3 + 2 * path)


def measurements(random: np.random.Generator, path: Any) -> Any:
    return random.normal(2.5 * path)


# Those without an estimator time the commands alone.
SHAPES = {
    "long-runs": Shape(lambda r, path: path, eh.CategoricalHMM, switching=0.02),
    "gaps": Shape(binary, eh.CategoricalHMM, missing=0.3),
    "short-sequences": Shape(binary, eh.CategoricalHMM, each=4),
    "skewed-symbols": Shape(
        lambda r, path: np.minimum(r.geometric(0.9 - 0.3 * path) - 1, 3),
        partial(eh.CategoricalHMM, n_features=4),
        "--symbols 0,1,2,3",
    ),
    "three-states": Shape(binary, partial(eh.CategoricalHMM, 3), "--states 3"),
    "double-chain": Shape(binary, eh.DoubleChainHMM, "--memory 1"),
    "double-chain-gaps": Shape(binary, eh.DoubleChainHMM, "--memory 1", missing=0.1),
    "small-counts": Shape(counts, eh.PoissonHMM, "--family poisson"),
    "large-counts": Shape(
        lambda r, path: r.poisson(2000 + 150 * path), eh.PoissonHMM, "--family poisson"
    ),
    "binomial": Shape(
        lambda r, path: r.binomial(12, 0.1 + 0.3 * path),
        partial(eh.BinomialHMM, n_trials=12),
        "--family binomial --trials trials",
    ),
    "normal": Shape(measurements, eh.GaussianHMM, "--family normal"),
    "negative-binomial": Shape(
        lambda r, path: r.negative_binomial(4, 0.5 - 0.35 * path),
        eh.NegativeBinomialHMM,
        "--family negative-binomial",
    ),
    "gamma": Shape(lambda r, path: r.gamma(3, 1 + 3 * path), eh.GammaHMM, "--family gamma"),
    "zero-inflated": Shape(counts, None, "--family poisson --zero-inflated"),
    "groups": Shape(binary, None, "--transition-by arm", each=4, ahead="--covariate arm=a"),
    "regression": Shape(counts, None, "--family poisson --emission-on x", ahead="--covariate x=0"),
    "two-responses": Shape(counts, None, "--column x --family poisson --family normal"),
    "multivariate": Shape(measurements, None, "--column x --family multivariate-normal"),
    "second-order": Shape(binary, None, "--state-memory 2"),
    "mixture": Shape(binary, None, "--memory 2 --mtd"),
    "shared-path": Shape(binary, None, "--shared-path", each=4),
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
    "score": "score data.csv --column y --id id {trials} --load kept.json",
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


def commands(shape: Shape, sequences: list[Any]) -> dict[str, str]:
    trials = "--trials trials" if "trials" in shape.options else ""
    noise = np.random.default_rng(0).normal
    rows = [
        f"s{at},{y:.6g},12,{'ab'[at % 2]},{noise():.3f}"
        for at, own in enumerate(sequences)
        for y in own
    ]
    size = "--size 12" if trials else shape.ahead
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data.csv").write_text("\n".join(["id,y,trials,arm,x", *rows]))
        for name in chosen(COMMANDS):
            command = COMMANDS[name].format(trials=trials, size=size)
            if "--load" not in command:
                command += f" data.csv --column y --id id {shape.options}"
            lines = f"{sequences[0][0]:.6g}{trials and ',12'}\n" * 3 * (name == "stream")
            times[name] = run(command, folder, lines)
    return times


def methods(shape: Shape, x: list[Any]) -> dict[str, Callable[[], object]]:
    assert shape.estimator
    model = shape.estimator().fit(x)
    fit, size = model.result_, {"trials": 12} if "trials" in shape.options else {}
    return {
        "fit": lambda: shape.estimator().fit(x),
        "summary": lambda: shape.estimator().fit(x).summary(),
        "score": lambda: model.score(x),
        "predict": lambda: model.predict(x),
        "predict_proba": lambda: model.predict_proba(x),
        "aic": lambda: model.aic(x),
        "sample": lambda: model.sample(1000),
        "partial_fit": lambda: model._adopt(fit._native).partial_fit(x[0][:1]),
        "decode": lambda: fit.decode().probabilities,
        "forecast": lambda: fit.forecast(10, **size),
        "covariance": fit.covariance,
        "quantile": lambda: eh.Fit(fit._native).distribution(fit.names[-1]).quantile(0.1),
        "draws": lambda: fit.draws(1000),
        "paths": lambda: fit.paths(1000),
        "Fit.score": lambda: fit.score(x[0][:4], **size),
        "plot": fit.plot,
        "pickle": lambda: pickle.loads(pickle.dumps(model)).score(x),
        "cost": lambda: eh.cost(model, x),
    }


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


def chosen(choices: Iterable[Any]) -> list[Any]:
    return [own for own in choices if str(own) in sys.argv] or list(choices)


def main() -> None:
    warnings.simplefilter("ignore")
    parts = {"commands": commands, "python": python}
    for part in chosen(parts):
        names = [name for name in chosen(SHAPES) if part == "commands" or SHAPES[name].estimator]
        for row, (name, steps) in enumerate((n, s) for n in names for s in chosen(SIZES)):
            times = parts[part](SHAPES[name], simulate(SHAPES[name], steps))
            if row == 0:
                print(f"\n| data | steps | {' | '.join(times)} |\n{'|---' * (len(times) + 2)}|")
            print(f"| {name} | {steps} | {' | '.join(times.values())} |", flush=True)


if __name__ == "__main__":
    main()
