"""What the library offers, as it reaches Python."""

import pickle
from fractions import Fraction
from typing import Generic, TypeVar
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import exact_hmm
from exact_hmm import CategoricalHMM, DoubleChainHMM

COUNTS = [1, 2, 1, 2, 1, 1, 3, 2, 9, 7, 8, 12, 9, 6, 1, 2, 1, 1]
MODELS = [
    CategoricalHMM(order="emission:1"),
    DoubleChainHMM(method="baum-welch", order="persistence"),
    exact_hmm.PoissonHMM(fixed={"start": [1, 0]}),
    exact_hmm.BinomialHMM(n_trials=12),
    exact_hmm.GaussianHMM(),
    exact_hmm.NegativeBinomialHMM(),
    exact_hmm.GammaHMM(),
]


def test_the_geyser(geyser):
    model = CategoricalHMM().fit(geyser["long"])
    assert np.diag(model.transmat_).round(4).tolist() == [0.0127, 0.1846]
    assert model.log_evidence_ == pytest.approx(-140.39761737616, abs=1e-9)
    table = model.summary().to_frame().set_index("name")
    assert table.loc["transition[0,0]", "sd"] == pytest.approx(0.0127689027184, abs=1e-11)
    assert "transition[0,0]" in str(model.summary())


def test_fractions_and_counts_are_exact():
    fractions = CategoricalHMM(1, rational=True).fit([1, 0, 1]).result_.fractions()
    assert (fractions.evidence, fractions.means["emission[0,1]"]) == (
        Fraction(1, 12),
        Fraction(3, 5),
    )
    counts = exact_hmm.count_paths(CategoricalHMM(), [0] * 79 + [1])
    assert sum(row.paths for row in counts) == 2**80
    assert len(counts) <= exact_hmm.cost(CategoricalHMM(), [0] * 79 + [1]).cells


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_every_family_is_kept_and_pickled(model, tmp_path):
    X = np.minimum(COUNTS, 2) if isinstance(model, CategoricalHMM) else COUNTS
    model = type(model)(**model.get_params()).fit(X)
    sizes = {"trials": 12} if isinstance(model, exact_hmm.BinomialHMM) else {}
    model.save(tmp_path / "fit.json")
    for copy in (exact_hmm.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(model))):
        assert type(copy) is type(model)
        assert copy.score(X, **sizes) == model.score(X)
        assert copy.summary() == model.summary()
        after, before = (
            own.to_frame().select_dtypes("number").to_numpy()
            for own in (copy.result_.forecast(2, **sizes), model.result_.forecast(2, **sizes))
        )
        # Draws are kept in single precision.
        assert_allclose(after, before, rtol=0, atol=1e-6 if model.method_ == "sample" else 0)
        assert copy.fit(X, **sizes).score(X, **sizes) == model.score(X)
    assert model.score(X) == pytest.approx(model.given(X).summary().log_likelihood)
    assert np.isfinite(model.score(model.result_.sample(20, 0, **sizes)[0]))


def test_partial_fit_equals_one_fit(flips):
    model = CategoricalHMM(rational=True)
    for flip in flips:
        model.partial_fit([flip])
    with pytest.raises(ValueError, match="unknown symbol"):
        model.partial_fit([2])
    model.partial_fit([1, 0], new_sequence=True)
    whole = CategoricalHMM(rational=True).fit([flips, [1, 0]])
    assert model.result_.fractions() == whole.result_.fractions()


def test_a_posterior_integrates_the_parameters_out(flips):
    fit = CategoricalHMM().fit(flips).result_
    evidence = [CategoricalHMM().fit(X).log_evidence_ for X in ([*flips, 1], [flips, [1, 1]])]
    gains = np.array(evidence) - fit.log_evidence.value
    assert fit.forecast().steps[0]["probabilities"]["1"] == pytest.approx(np.exp(gains[0]))
    assert fit.score([1, 1]) == (pytest.approx(gains[1]), None)
    assert_allclose(fit.paths(20_000, 0).mean(axis=0), fit.decode().probabilities[:, 1], atol=0.02)
    assert fit.applied_to(flips).decode() == fit.decode()
    assert len(fit.applied_to([1, 1]).decode().path) == len(flips) + 2


def test_draws_and_distributions_agree_with_the_summary(flips):
    model = CategoricalHMM(level=0.8).fit(flips)
    fit, row = model.result_, model.summary().parameters[2]
    own = fit.distribution(row["name"])
    assert own.cdf([row["lower"], row["upper"]]) == pytest.approx([0.1, 0.9])
    assert own.quantile(0.5) == pytest.approx(row["median"])
    assert own.density(0.5) == pytest.approx((own.cdf(0.5001) - own.cdf(0.4999)) / 0.0002)
    assert fit.covariance()[2, 2] == pytest.approx(row["sd"] ** 2, rel=0.03)
    posterior = fit.draws(20_000, 0).to_arviz().posterior
    assert posterior["transition"].shape == (1, 20_000, 2, 2)
    assert float(posterior["transition"][..., 0, 0].mean()) == pytest.approx(
        row["estimate"], abs=0.01
    )
    assert fit.draws(10, 0, derived=True)["spell[0]"] == pytest.approx(
        1 / fit.draws(10, 0)["transition[0,1]"]
    )


def test_conditioned_steps_keep_their_place(flips):
    X = [flips, [None, 1, 0, 1]]
    model = DoubleChainHMM(method="baum-welch").fit(X)
    assert model.emissionprob_[1, 0, 1] == model.result_.estimates["emission[1,0,1]"]
    decoding = model.result_.decode()
    assert np.flatnonzero(model.predict(X) < 0).tolist() == [0, 16, 17]
    assert_array_equal(model.predict(X), decoding.path)
    assert_array_equal(model.predict_proba(X), decoding.probabilities)
    assert_array_equal(model.predict_proba(X, filtered=True)[1], decoding.rows[1]["filtered"])


def test_selection_and_separate_fits(flips):
    model = CategoricalHMM()
    table = exact_hmm.select(model, flips, states=[1, 2], memory=[0]).to_frame().set_index("states")
    assert table.log_evidence[2] == pytest.approx(CategoricalHMM().fit(flips).log_evidence_)
    assert table.aic[2] == pytest.approx(CategoricalHMM(n_iter=9999).fit(flips).aic(flips))
    good, bad = exact_hmm.fit_each(model, [flips, [None, None]])
    assert good == model.fit(flips).summary()
    assert "sequence 1" in str(bad)


def test_results_draw_tabulate_and_pickle(flips):
    model = CategoricalHMM().fit(flips)
    assert ElementTree.fromstring(model.result_.plot()._repr_svg_()).tag.endswith("svg")
    for result, rows in [
        (model.result_.decode(), 16),
        (model.result_.forecast(3), 3),
        (exact_hmm.compare(model, flips), 20),
        (exact_hmm.check(model, flips), 32),
        (exact_hmm.study(model, lengths=[10, 20], replicates=3), 6),
    ]:
        copy = pickle.loads(pickle.dumps(result))
        assert (copy, str(copy), copy.plot()) == (result, str(result), result.plot())
        assert ElementTree.fromstring(copy.plot().svg).tag.endswith("svg")
        assert len(copy.to_frame()) == rows


def test_only_parts_of_one_study_join():
    part = exact_hmm.study(lengths=[10], replicates=2)
    other = exact_hmm.study(
        model=CategoricalHMM(random_state=5), lengths=[10], replicates=range(2, 4)
    )
    with pytest.raises(ValueError, match="overlap"):
        exact_hmm.join_studies([part, part])
    with pytest.raises(ValueError, match="differ"):
        exact_hmm.join_studies([part, other])


def test_attributes_changed_in_place_are_used():
    model = CategoricalHMM(1).fit([1, 0, 1])
    assert model.score([1]) == pytest.approx(np.log(0.6))
    model.emissionprob_[0] = [0.9, 0.1]
    assert model.score([1]) == pytest.approx(np.log(0.1))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("symbols", [1, 0]),
        ("symbols", {1: "", 0: ""}.keys()),
        ("symbols_", np.array([1, 0])),
        ("condition_on", 1),
        ("transmat_", [[0.5, 0.5], [0.5, 0.5]]),
        ("startprob_", np.array([1, 0])),
    ],
)
def test_a_changed_attribute_is_used_as_by_a_fresh_estimator(name, value):
    x = np.array([0, 0, 0, 1, 0, 1])
    used, fresh = CategoricalHMM().fit(x), CategoricalHMM().fit(x)
    before = used.score(x)
    for model in (used, fresh):
        setattr(model, name, value)
    assert used.score(x) == fresh.score(x) != before


def test_a_subclass_keeps_the_hooks_of_its_other_bases():
    class Tagged(CategoricalHMM, Generic[TypeVar("T")]):
        pass

    assert Tagged[int](1).fit([1, 0, 1]).score([1]) == pytest.approx(np.log(0.6))


def test_a_bad_number_of_states_is_named_before_the_shapes():
    model = CategoricalHMM().fit([1, 0, 1]).set_params(n_components=2.0)
    with pytest.raises(ValueError, match="n_components"):
        model.score([1])


def test_criteria_come_from_the_maximum(root):
    X = np.loadtxt(root / "examples/data/earthquakes.csv", delimiter=",", skiprows=1)[:, 1]
    found = [round(exact_hmm.PoissonHMM(k, max_seconds=1).fit(X).aic(X), 1) for k in (2, 3, 4)]
    # Four states have many peaks, one of them at 690.8.
    assert found[:2] == [693.8, 679.1]
    assert 690 < found[2] <= 690.8


def test_a_partial_start_leaves_a_search():
    rng = np.random.default_rng(0)
    X = np.repeat([0, 50, 100, 0, 100, 50], 20) + rng.normal(size=120)
    for seed in range(20):
        model = exact_hmm.GaussianHMM(3, init_params="mc", n_iter=500, random_state=seed)
        model.startprob_, model.transmat_ = np.full(3, 1 / 3), np.full((3, 3), 1 / 3)
        assert np.sort(model.fit(X).means_.ravel()) == pytest.approx([0, 50, 100], abs=1)


def test_cross_validation_never_drops_the_exposure():
    import sklearn
    from sklearn.model_selection import cross_val_score

    y, exposure = np.array([1, 20, 2, 40]), np.array([1.0, 10, 2, 20])
    run = {"params": {"exposure": exposure}, "cv": 2, "error_score": "raise"}
    with pytest.raises(ValueError, match="need one too"):
        cross_val_score(exact_hmm.PoissonHMM(1), y, **run)
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(exact_hmm.PoissonHMM(1), y, **run)
    by_hand = exact_hmm.PoissonHMM(1).fit(y[2:], exposure=exposure[2:])
    assert scores[0] == by_hand.score(y[:2], exposure=exposure[:2])


def test_codes_that_equal_as_numbers_stay_apart():
    model = CategoricalHMM().fit(["250.1", "250.10", "401"])
    assert model.symbols_.tolist() == ["250.1", "250.10", "401"]


def test_a_figure_is_not_saved_under_another_format(tmp_path):
    with pytest.raises(ValueError, match="must end in"):
        CategoricalHMM().fit([0, 1, 1]).result_.plot().save(tmp_path / "x.jpg")
    assert not list(tmp_path.iterdir())


def test_edited_attributes_are_not_lost_in_saving(flips, tmp_path):
    model = CategoricalHMM().fit(flips)
    model.transmat_ = np.array([[0.9, 0.1], [0.2, 0.8]])
    with pytest.raises(ValueError, match="have changed since the fit"):
        model.save(tmp_path / "fit.json")
    model.given(flips).save(tmp_path / "fit.json")
    assert_allclose(exact_hmm.load(tmp_path / "fit.json").transmat_, model.transmat_)


def test_a_label_with_a_space_survives_pickling():
    model = CategoricalHMM().fit(["a", "b ", "b ", "a"])
    again = pickle.loads(pickle.dumps(model))
    assert_array_equal(again.result_.decode().path, model.result_.decode().path)


def test_pickles_of_the_first_release_open(root, flips):
    model, forecast, comparison = pickle.loads(
        (root / "tests/fixtures/python-v1.pickle").read_bytes()
    )
    fresh = CategoricalHMM().fit(flips)
    assert model.score(flips) == pytest.approx(fresh.score(flips), rel=1e-12)
    assert_allclose(model.result_.decode().probabilities, fresh.result_.decode().probabilities)
    assert model.summary().to_frame()["name"].tolist() == fresh.result_.names
    assert forecast.to_frame()["horizon"].tolist() == [1, 2]
    assert "<svg" in forecast.plot().svg
    assert set(comparison.to_frame()["fit"]) == {"posterior", "mode"}
    assert model.fit(flips).log_evidence_ == fresh.log_evidence_


def test_the_default_draws_are_those_that_a_file_kept(tmp_path):
    model = exact_hmm.CategoricalHMM(1, n_features=64, method="sample").fit(list(range(64)))
    assert len(model.result_.draws().to_frame()) == 4000
    model.save(tmp_path / "fit.json")
    assert len(exact_hmm.load(tmp_path / "fit.json").result_.draws().to_frame()) == 2048
