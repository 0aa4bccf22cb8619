"""The estimator for named columns."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hmmlearn.hmm import GaussianHMM

import exact_hmm
from exact_hmm import HMM

VISITS = pd.DataFrame(
    {
        "arm": ["drug"] * 3 + ["placebo"] * 3,
        "dose": [2, 3, 1, 0, 1, 0],
        "ill": ["no", "no", "yes", "yes", "yes", "yes"],
        "visits": [0, 1, 4, 5, None, 3],
    }
)


def test_groups_have_their_beta_posteriors():
    model = HMM(1, responses="ill", emission_by="arm").fit(VISITS, [3, 3])
    assert model.result_.estimates["emission[0,yes|drug]"] == pytest.approx(0.4)
    assert model.summary().groups[0]["log_bayes_factor"] == pytest.approx(math.log(105 / 48))


def test_a_frequency_repeats_its_sequence():
    model = HMM(responses="y")
    once = model.fit({"y": [[0, 0, 1], [1, 1]]}, frequency=[2, 1]).summary().log_evidence
    twice = model.fit({"y": [[0, 0, 1], [0, 0, 1], [1, 1]]}).summary().log_evidence
    assert once == pytest.approx(twice)


def test_a_fit_of_two_responses_is_kept_and_used(tmp_path):
    responses = {"ill": None, "visits": "poisson"}
    model = HMM(responses=responses, transition_by="arm").fit(VISITS, [3, 3])
    model.save(tmp_path / "fit.json")
    for again in [exact_hmm.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(model))]:
        assert again.summary() == model.summary()
        assert again.result_.decode().probabilities.shape == (6, 2)
    drawn = model.result_.simulate(4, covariates={"arm": "drug"})
    assert set(drawn["ill"]) <= {"no", "yes"}
    assert len(model.result_.forecast(2, covariates={"arm": "drug"}).to_frame()) >= 2
    ranked = exact_hmm.select(model, VISITS, [3, 3], states=[2])
    assert ranked.models[0]["log_evidence"] == pytest.approx(model.summary().log_evidence)


def test_a_normal_regression_is_least_squares():
    rows = VISITS.dropna()
    model = HMM(1, responses="visits", family="normal", emission_on="dose", method="baum-welch")
    slope = model.fit(rows).result_.estimates["dose:mean[0]"]
    assert slope == pytest.approx(np.polyfit(rows["dose"], rows["visits"], 1)[0])


def test_a_missing_covariate_is_named():
    with pytest.raises(ValueError, match=r"visits.*row 5"):
        HMM(responses="ill", emission_on="visits").fit(VISITS)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("full", "full"), ("diagonal", "diag"), ("spherical", "spherical"), ("tied", "tied")],
)
def test_the_multivariate_normal_reaches_the_maximum_of_hmmlearn(ours, theirs):
    random = np.random.default_rng(1)
    X = random.multivariate_normal([0, 0], [[1, 0.6], [0.6, 2]], 200)
    X[np.arange(200) // 25 % 2 == 1] += [4, 1]
    peer = GaussianHMM(2, theirs, covars_prior=0, n_iter=1000, tol=1e-9, random_state=0).fit(X)
    model = HMM(
        responses=["a", "b"],
        family="multivariate-normal",
        covariance_type=ours,
        method="baum-welch",
    ).fit({"a": X[:, 0], "b": X[:, 1]})
    assert model.summary().log_likelihood == pytest.approx(peer.score(X), abs=1e-4)


def test_a_shared_path_has_its_enumerated_evidence():
    panel = [[0, 1, 0, 1, 0, 1, 1, 0, 0], [0, 0, 0, 0, 1, 1, 1, 1, 1], [0, 1, 0, 0, 1, 0, 1, 1, 0]]
    model = HMM(responses="y", memory=1, shared_path=True).fit({"y": panel})
    assert model.summary().log_evidence == pytest.approx(-18.569757872720874)
    held = model.result_.forecast(2, scenario=1).scenario
    assert [step["states"][1] for step in held] == pytest.approx([1, 1])


def test_higher_orders_are_ranked_with_and_without_mixtures():
    model = HMM(responses="y", mtd=True, method="baum-welch")
    ranked = exact_hmm.select(model, {"y": [0, 1, 1] * 9}, states=[2], state_memory=[1, 2])
    assert {(own["state_memory"], own["mtd"]) for own in ranked.models} == {
        (1, False),
        (2, False),
        (2, True),
    }


def test_a_study_of_panels_has_averaged_modes():
    study = exact_hmm.study(lengths=[8], sequences=3, replicates=2)
    assert study.lengths[0]["averaged"]["unit"]["summed_mse"] > 0
