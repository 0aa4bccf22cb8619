"""The Python package against NumPyro, hmmlearn and dynamax, as a table of ratios.

Both sides must first give the same answer. `benches/peers` installs the peers and runs this.
An argument names a wide CSV panel of two symbols, with an id column, to time the sampler on too.
"""

import logging
import os
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

os.environ["JAX_ENABLE_X64"] = "1"

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from dynamax.hidden_markov_model import inference as dynamax
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from numpyro.diagnostics import effective_sample_size
from timing import row, seconds

from exact_hmm import hmm


def nuts(y: Any, states: int, poisson: bool, draws: int) -> tuple[float, Any]:
    """Warm, compiled NUTS on the forward likelihood: its time, and its sorted emission draws.

    Equal sequences share their pass, as they do in our sampler.
    """
    rows, repeats = np.unique(y, axis=0, return_counts=True)

    def model() -> None:
        start = numpyro.sample("start", dist.Dirichlet(jnp.ones(states)))
        moves = numpyro.sample("moves", dist.Dirichlet(jnp.ones((states, states))))
        prior = dist.Gamma(1.0, 0.05) if poisson else dist.Beta(1.0, 1.0)
        level = numpyro.sample("level", prior.expand([states]))
        emission = dist.Poisson(level) if poisson else dist.Bernoulli(level)

        def step(predicted: Any, density: Any) -> tuple[Any, Any]:
            joint = predicted * density
            total = joint.sum(-1, keepdims=True)
            return joint / total @ moves, jnp.log(total[:, 0])

        densities = jnp.exp(emission.log_prob(rows.T[..., None]))
        logs = jax.lax.scan(step, jnp.tile(start, (len(rows), 1)), densities)[1]
        numpyro.factor("y", logs.sum(0) @ repeats)

    kernel = numpyro.infer.NUTS(model)
    warm = numpyro.infer.MCMC(kernel, num_warmup=1000, num_samples=1, progress_bar=False)
    warm.warmup(jax.random.key(1))

    def advance(state: Any, _: None) -> tuple[Any, Any]:
        state = kernel.sample(state, (), {})
        return state, kernel.postprocess_fn((), {})(state.z)["level"]

    run = jax.jit(lambda state: jax.lax.scan(advance, state, length=draws)[1])
    compiled = run.lower(warm.last_state).compile()
    start = time.perf_counter()
    levels = np.sort(compiled(warm.last_state), axis=1)
    return time.perf_counter() - start, levels


def agree(levels: Any, ours: Any) -> Any:
    """Checks the means of draws against ours, and returns their effective sizes."""
    sizes = effective_sample_size(levels[None])
    assert np.all(abs(levels.mean(0) - ours) < 6 * levels.std(0) / np.sqrt(np.minimum(sizes, 2000)))
    return sizes


def posterior_means() -> None:
    truth = hmm.CategoricalHMM(2)
    truth.startprob_, truth.transmat_ = np.array([0.5, 0.5]), np.array([[0.7, 0.3], [0.15, 0.85]])
    truth.emissionprob_ = np.array([[0.7, 0.3], [0.1, 0.9]])
    x = truth.sample(100, random_state=1)[0]
    ours = seconds(lambda: hmm.CategoricalHMM(2).fit(x))
    took, levels = nuts(x.T, 2, False, 20_000)
    sizes = agree(levels, hmm.CategoricalHMM(2).fit(x).emissionprob_[:, 1])
    needed = took * np.max(levels.var(0) / sizes) / 0.001**2
    row("posterior means, n = 100", "NUTS, scaled to an error of 0.001", needed, ours)

    def restarts() -> float:
        settings = {"n_iter": 10_000, "tol": 1e-6, "implementation": "scaling"}
        fits = (CategoricalHMM(2, random_state=seed, **settings).fit(x) for seed in range(10))
        return float(max(fit.score(x) for fit in fits))

    assert restarts() < hmm.CategoricalHMM(2, n_iter=10_000).fit(x).score(x) + 1e-6
    row("posterior means, n = 100", "hmmlearn, 10 starts", seconds(restarts), ours)


def sampler(name: str, y: Any, estimator: Any) -> None:
    """The time for each effective draw of the slowest emission parameter."""
    poisson = isinstance(estimator, hmm.PoissonHMM)
    ours = seconds(lambda: estimator.fit(list(y)))
    rows = estimator.summary().to_dict()["parameters"][-estimator.n_components * (2 - poisson) :]
    rows = rows if poisson else rows[1::2]
    took, levels = nuts(y, estimator.n_components, poisson, 5000)
    sizes = agree(levels, [own["estimate"] for own in rows])
    effective = min((own["sd"] / own["mc_error"]) ** 2 for own in rows)
    row(f"an effective draw, {name}", "NUTS", took / sizes.min(), ours / effective)


def classical(states: int, length: int) -> None:
    random = np.random.default_rng(states)
    shapes = {
        "startprob_": (states, None),
        "transmat_": (states, states),
        "emissionprob_": (4, states),
    }
    values = {name: random.dirichlet(np.ones(n), rows) for name, (n, rows) in shapes.items()}

    def build(kind: Any, n_iter: int = 10, **settings: Any) -> Any:
        model = kind(states, n_features=4, init_params="", n_iter=n_iter, tol=0, **settings)
        for name, value in values.items():
            setattr(model, name, value)
        return model

    mine, peer = (
        partial(build, hmm.CategoricalHMM),
        partial(build, CategoricalHMM, implementation="scaling"),
    )
    ours, theirs = mine(), peer()
    x = ours.sample(length, random_state=0)[0]
    start, moves, emissions = map(jnp.asarray, values.values())
    y = jnp.asarray(x[:, 0])

    def compiled(work: Callable[..., Any]) -> Callable[[], Any]:
        own = jax.jit(lambda y, *own: work(*own[:2], jnp.log(own[2]).T[y]))
        return lambda: own(y, start, moves, emissions).block_until_ready()

    def em(n_iter: int, start: Any, moves: Any, emissions: Any, y: Any) -> Any:
        def step(own: Any, _: None) -> tuple[Any, None]:
            found = dynamax.hmm_two_filter_smoother(*own[:2], jnp.log(own[2]).T[y])
            counts = (
                found.smoothed_probs[0],
                found.trans_probs,
                found.smoothed_probs.T @ jax.nn.one_hot(y, 4),
            )
            return tuple(each / each.sum(-1, keepdims=True) for each in counts), None

        return jax.lax.scan(step, (start, moves, emissions), length=n_iter)[0][1]

    def fits(n_iter: int) -> list[Callable[[], Any]]:
        own = jax.jit(partial(em, n_iter))
        return [
            lambda: mine(n_iter).fit(x).transmat_,
            lambda: peer(n_iter).fit(x).transmat_,
            lambda: own(start, moves, emissions, y).block_until_ready(),
        ]

    def joint(path: Any) -> float:
        """Paths that tie may differ, so they are compared by their probability."""
        first, each = start[path[0]], emissions[path, y]
        return float(
            jnp.log(first) + jnp.log(moves[path[:-1], path[1:]]).sum() + jnp.log(each).sum()
        )

    works: dict[str, list[Callable[[], Any]]] = {
        "likelihood": [partial(own.score, x) for own in (ours, theirs)]
        + [compiled(lambda *own: dynamax.hmm_filter(*own).marginal_loglik)],
        "Viterbi": [partial(own.predict, x) for own in (ours, theirs)]
        + [compiled(dynamax.hmm_posterior_mode)],
        "smoothing": [partial(own.predict_proba, x) for own in (ours, theirs)]
        + [compiled(lambda *own: dynamax.hmm_two_filter_smoother(*own).smoothed_probs)],
        "a fit of 10 Baum-Welch iterations": fits(10),
    }

    def compare(work: str, times: list[float]) -> None:
        fastest, name = min(zip(times[1:], ["hmmlearn", "dynamax"], strict=True))
        row(f"{work}, {states} states, n = {length}", name, fastest, times[0])

    def timed(work: str, calls: list[Callable[[], Any]]) -> list[float]:
        answers = [joint(call()) if work == "Viterbi" else call() for call in calls]
        assert all(np.allclose(answers[0], own, rtol=1e-8, atol=1e-8) for own in answers), work
        return list(map(seconds, calls))

    for work, calls in works.items():
        compare(work, times := timed(work, calls))
    # The difference of two fits leaves out what a call costs before its first iteration.
    longer = timed("a longer fit", fits(20))
    compare("one more iteration", [(a - b) / 10 for a, b in zip(longer, times, strict=True)])


def measurements(states: int, length: int) -> None:
    """Normal data, where no two steps share their densities."""
    random = np.random.default_rng(states)
    moves = random.dirichlet(np.ones(states), states)

    def build(kind: Any, **settings: Any) -> Any:
        model = kind(states, init_params="", n_iter=10, tol=-np.inf, **settings)
        model.startprob_, model.transmat_ = moves[0], moves
        model.means_, model.covars_ = 2.0 * np.arange(states)[:, None], np.ones((states, 1))
        return model

    builders = (
        partial(build, hmm.GaussianHMM),
        partial(build, GaussianHMM, implementation="scaling", covars_prior=0),
    )
    models = [own() for own in builders]
    x = models[0].sample(length, random_state=0)[0]
    works = {
        "likelihood": [partial(own.score, x) for own in models],
        "Viterbi": [partial(own.predict, x) for own in models],
        "smoothing": [partial(own.predict_proba, x) for own in models],
        "a fit of 10 iterations": [lambda own=own: own().fit(x).means_ for own in builders],
    }
    for work, (ours, theirs) in works.items():
        assert np.allclose(ours(), theirs(), rtol=1e-8, atol=1e-8), work
        name = f"{work}, normal, {states} states, n = {length}"
        row(name, "hmmlearn", seconds(theirs), seconds(ours))


def main() -> None:
    logging.disable()
    warnings.simplefilter("ignore")
    posterior_means()
    counts = np.loadtxt("examples/data/earthquakes.csv", int, delimiter=",", skiprows=1)[:, 1]
    sampler("earthquakes, 3 states", counts[None], hmm.PoissonHMM(3, prior_rate=(1, 0.05)))
    for path in sys.argv[1:]:
        panel = np.loadtxt(path, int, delimiter=",", skiprows=1)[:, 1:]
        sampler("the panel", panel - panel.min(), hmm.CategoricalHMM(2, method="sample"))
    for states in (2, 8, 32):
        for length in (100, 100_000):
            classical(states, length)
    for states in (2, 8):
        for length in (100, 100_000):
            measurements(states, length)


if __name__ == "__main__":
    main()
