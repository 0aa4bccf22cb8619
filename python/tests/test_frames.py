"""Data frames in, tidy frames and ArviZ out."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import exact_hmm
from exact_hmm import hmm

SEQUENCES = {"007": [0, 0, 1, 1], "8": [1, None, 1, 0], "9": [0, 1, 1, 1]}
DAYS = pd.date_range("2024-02-27", periods=4)


@pytest.fixture(scope="module")
def expected():
    return hmm.CategoricalHMM().fit(list(SEQUENCES.values()))


@pytest.fixture
def long():
    steps = [(who, *step) for who, ys in SEQUENCES.items() for step in zip(DAYS, ys, strict=True)]
    return pd.DataFrame(steps, columns=["subject", "day", "y"])


def in_polars(frame):
    return pl.DataFrame(
        {name: frame[name].to_numpy().tolist() for name in ("subject", "y")}
    ).with_columns(day=pl.Series([day.date() for day in frame["day"]]))


FORMS = {
    "long": lambda d: (d, {"id": "subject", "time": "day"}),
    "shuffled": lambda d: (d.sample(frac=1, random_state=0), {"id": "subject", "time": "day"}),
    "skipped": lambda d: (d.dropna(), {"id": "subject", "time": "day"}),
    "indexed": lambda d: (d.set_index(["subject", "day"])["y"], {"id": "subject", "time": "day"}),
    "two levels": lambda d: (d[::-1].set_index(["subject", "day"]), {"id": "subject"}),
    "grouped": lambda d: (d.sort_values(["day", "subject"]).groupby("subject")["y"], {}),
    "wide": lambda d: (d.pivot(index="subject", columns="day", values="y"), {"wide": True}),
    "chosen": lambda d: (d.groupby("subject")[["y"]], {}),
    "beside": lambda d: (d["y"], {"id": d["subject"]}),
    "lengths": lambda d: (d, {"lengths": [4, 4, 4], "column": "y"}),
    "polars": lambda d: (in_polars(d), {"id": "subject", "time": "day"}),
    "polars grouped": lambda d: (in_polars(d).group_by("subject"), {"column": "y"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_fit_of_the_plain_lists(form, long, expected):
    X, layout = FORMS[form](long)
    model = hmm.CategoricalHMM().fit(X, **layout)
    assert model.log_evidence_ == pytest.approx(expected.log_evidence_, rel=1e-12)
    assert model.score(X, **layout) == pytest.approx(expected.score(list(SEQUENCES.values())))


def test_a_stacked_panel_is_not_joined(long):
    indexed = long.set_index(["subject", "day"])["y"]
    stacked = pd.concat([pd.Series(own) for own in SEQUENCES.values()])
    for X, layout in [(long, {"column": "y"}), (indexed, {}), (stacked, {})]:
        with pytest.raises(ValueError, match="id=False"):
            hmm.CategoricalHMM().fit(X, **layout)
        assert hmm.CategoricalHMM().fit(X, id=False, **layout).summary().sequences == 1
    with pytest.raises(ValueError, match="several sequences"):
        exact_hmm.HMM(responses="y").fit(in_polars(long))


def test_what_would_be_misread_is_refused(long):
    with pytest.raises(ValueError, match="'day' looks like an id or a time"):
        hmm.PoissonHMM().fit(long, id="subject")
    with pytest.raises(ValueError, match="index of known differs"):
        hmm.CategoricalHMM().fit(long[::-1], id="subject", time="day", known=long["y"])
    with pytest.raises(ValueError, match="column has 2 names"):
        hmm.CategoricalHMM().fit(long, id="subject", column=["y", "day"])


@pytest.mark.parametrize("step", ["12h", "D"])
def test_local_times_are_regular(step):
    times = pd.date_range("2024-03-28", periods=6, freq=step, tz="Europe/Berlin")
    model = hmm.PoissonHMM(1).fit(pd.DataFrame({"at": times, "y": range(6)}), time="at")
    assert len(model.result_.decode().path) == 6


def test_predictions_follow_the_rows(long, expected):
    mixed = long.dropna().sample(frac=1, random_state=1)
    in_order = expected.predict_proba(list(SEQUENCES.values()))
    assert_allclose(expected.predict_proba(mixed, id="subject", time="day"), in_order[mixed.index])


def test_results_keep_ids_times_and_labels(long):
    model = hmm.CategoricalHMM(state_names=["low", "high"]).fit(long, id="subject", time="day")
    fit = pickle.loads(pickle.dumps(model)).result_
    steps = fit.decode().to_frame()
    joined = long.merge(steps, left_on=["subject", "day"], right_on=["sequence", "time"])
    assert len(joined) == 12
    assert_allclose(joined["observed"], joined["y"])
    assert_allclose(steps["probabilities[high]"], fit.decode().probabilities[:, 1])
    assert fit.decode("8").to_frame(library="polars")["sequence"].to_list() == ["8"] * 4
    assert fit.forecast(2, scenario="high").to_frame()["time"][1] == pd.Timestamp("2024-03-03")
    check = exact_hmm.check(model, long, id="subject", time="day")
    for frame in (steps, check.to_frame(), check.to_frame("predictive"), fit.draws(8).to_frame()):
        assert not frame.map(lambda cell: isinstance(cell, list | dict)).any(axis=None)


def test_the_bins_of_cut_are_the_alphabet():
    bins = pd.cut(pd.Series([1, 12, 3, None, 2]), [0, 5, 10, 15])
    for X, layout in [(bins, {}), (bins.to_frame("y").assign(t=range(5)), {"time": "t"})]:
        model = hmm.CategoricalHMM(1).fit(X, **layout)
        assert model.symbols_.tolist() == ["(0, 5]", "(5, 10]", "(10, 15]"]
        assert_allclose(model.emissionprob_, [[4 / 7, 1 / 7, 2 / 7]])


def test_states_are_known_by_name_or_not_at_all():
    X, model = [[0, 1, 1], [1, 0]], hmm.CategoricalHMM(state_names=["a", "b"])
    by_number = model.fit(X, known=[[0, None, 1], [None, None]]).log_evidence_
    assert model.fit(X, known=[["a", None, "b"], None]).log_evidence_ == by_number


def test_leaving_one_out_matches_the_closed_form():
    arviz = pytest.importorskip("arviz")
    flips = [1, 0, 1, 1, None, 1, 0, 1, 1, 1, 0, 1]
    data = hmm.CategoricalHMM(1).fit(flips).result_.to_arviz(random_state=0)
    assert data.posterior["emission"].dims == ("chain", "draw", "state", "symbol")
    assert data.observed_data["y"].values.tolist() == [own for own in flips if own is not None]
    assert data.posterior_predictive["y"].mean() == pytest.approx(9 / 13, abs=0.015)
    # Without one of its 8 heads or 3 tails, the coin has seen 10 flips.
    assert arviz.loo(data).elpd_loo == pytest.approx(
        8 * np.log(8 / 12) + 3 * np.log(3 / 12), abs=0.1
    )
    assert arviz.plot_ppc(data, num_pp_samples=5, show=False).has_data()


def test_a_panel_leaves_out_sequences(long):
    pytest.importorskip("arviz")
    model = hmm.CategoricalHMM(state_names=["low", "high"]).fit(long, id="subject", time="day")
    data = model.result_.to_arviz(8, random_state=0)
    first = data.posterior.isel(chain=0, draw=0)
    model.startprob_, model.transmat_, model.emissionprob_ = (
        first[kind].values for kind in ("start", "transition", "emission")
    )
    assert first["transition"].sel(state="low", next_state="high") == model.transmat_[0, 1]
    scores = [model.score(own) for own in SEQUENCES.values()]
    assert_allclose(data.log_likelihood["sequences"][0, 0], scores)


def test_tails_draws_and_sensitivity_of_a_count():
    fit = hmm.PoissonHMM(1, prior_rate=(2, 1)).fit([0, 3, 1, 7]).result_
    assert fit.forecast(at_least=1).steps[0]["at_least"]["1"] == pytest.approx(1 - (5 / 6) ** 13)
    assert fit.future_paths(2, 4000, random_state=0)["observed"].mean() == pytest.approx(
        2.6, abs=0.1
    )
    assert fit.replicates(3, random_state=0)["replicate"].tolist() == [0] * 4 + [1] * 4 + [2] * 4
    rates = fit.sensitivity([2]).to_frame().query("name == 'rate[0]'")["estimate"]
    assert_allclose(rates, [13 / 5, 15 / 6])
