"""Agreement with hmmlearn, and scikit-learn's conventions."""

import numpy as np
import pytest
import sklearn.base
import sklearn.model_selection
from hmmlearn import hmm as theirs
from numpy.testing import assert_allclose, assert_array_equal

from exact_hmm import hmm as ours

CHAIN = {
    "startprob_": [0.5, 0.2, 0.3],
    "transmat_": [[0.7, 0.3, 0.0], [0.1, 0.6, 0.3], [0.2, 0.2, 0.6]],
}
EMISSIONS = {
    "CategoricalHMM": {
        "emissionprob_": [[0.1, 0.2, 0.3, 0.4], [0.6, 0.2, 0.15, 0.05], [0.23, 0.57, 0.09, 0.11]]
    },
    "PoissonHMM": {"lambdas_": [[9.0], [0.5], [4.0]]},
    "GaussianHMM": {"means_": [[2.0], [-1.0], [0.5]], "covars_": [[0.5], [2.0], [1.2]]},
}
LENGTHS = [120, 1, 179]
each_family = pytest.mark.parametrize("name", EMISSIONS)


def by_hand(package, name, **settings):
    if package is theirs and name == "GaussianHMM":
        settings["covars_prior"] = 0
    model = getattr(package, name)(n_components=3, **settings)
    for attribute, values in (CHAIN | EMISSIONS[name]).items():
        setattr(model, attribute, np.array(values))
    return model


def observations(name):
    return by_hand(theirs, name).sample(300, random_state=0)[0]


def assert_same(a, b):
    assert np.shape(a) == np.shape(b)
    assert_allclose(a, b, rtol=0, atol=1e-10)


@each_family
@pytest.mark.parametrize("lengths", [None, LENGTHS])
def test_the_same_parameters_give_the_same_results(name, lengths):
    a, b, X = by_hand(ours, name), by_hand(theirs, name), observations(name)
    for method in ("score", "predict", "predict_proba"):
        assert_same(getattr(a, method)(X, lengths), getattr(b, method)(X, lengths))
    for algorithm in ("viterbi", "map"):
        for pair in zip(*(own.decode(X, lengths, algorithm) for own in (a, b)), strict=True):
            assert_same(*pair)
    for pair in zip(a.score_samples(X, lengths), b.score_samples(X, lengths), strict=True):
        assert_same(*pair)
    assert_same(a.get_stationary_distribution(), b.get_stationary_distribution())


@each_family
@pytest.mark.parametrize("params", ["stelmc", "t", "selm"])
@pytest.mark.parametrize("n_iter", [1, 5])
def test_baum_welch_takes_the_same_steps(name, params, n_iter):
    letters = {"CategoricalHMM": "ste", "PoissonHMM": "stl", "GaussianHMM": "stmc"}[name]
    settings = {"init_params": "", "params": "".join(set(params) & set(letters)), "tol": -np.inf}
    a, b = (by_hand(package, name, n_iter=n_iter, **settings) for package in (ours, theirs))
    with pytest.warns(RuntimeWarning, match="NOT CONVERGED"):
        a.fit(observations(name), LENGTHS)
    b.fit(observations(name), LENGTHS)
    for attribute in CHAIN | EMISSIONS[name]:
        assert_same(getattr(a, attribute), getattr(b, attribute))
    assert (a.monitor_.converged, a.monitor_.iter) == (False, n_iter)


@each_family
def test_samples_have_the_same_form(name):
    a, b = (by_hand(package, name).sample(50, 3, currstate=2) for package in (ours, theirs))
    assert [(own.shape, own.dtype) for own in a] == [(own.shape, own.dtype) for own in b]
    assert a[1][0] == 2


def test_sampling_is_seeded_only_on_request():
    model = by_hand(ours, "GaussianHMM")
    assert_array_equal(model.sample(9, 1)[0], model.sample(9, 1)[0])
    assert_array_equal(*(model.sample(9, np.random.RandomState(2))[0] for _ in range(2)))
    assert not np.array_equal(model.sample(9)[0], model.sample(9)[0])


def test_a_typical_script_finds_the_same_mode(geyser):
    X = geyser[["waiting"]].to_numpy()
    settings = {"covariance_type": "full", "n_iter": 1000, "tol": 1e-9, "random_state": 0}
    a = ours.GaussianHMM(n_components=2, **settings).fit(X)
    b = theirs.GaussianHMM(n_components=2, covars_prior=0, **settings).fit(X)
    assert (a.method_, a.monitor_.converged) == ("baum-welch", True)
    assert a.monitor_.history[-1] == pytest.approx(b.score(X), abs=1e-6)


def test_clone_and_grid_search(flips):
    model = ours.DoubleChainHMM(3, symbols=[0, 1], fixed={"start": [1, 0, 0]})
    assert sklearn.base.clone(model).get_params() == model.get_params()
    assert repr(ours.PoissonHMM().set_params(n_iter=5)) == "PoissonHMM(n_iter=5)"
    search = sklearn.model_selection.GridSearchCV(
        ours.CategoricalHMM(), {"n_components": [1, 2]}, cv=2
    )
    search.fit(np.repeat(flips, 4)[:, None])
    assert search.best_params_ == {"n_components": 2}


def test_dirichlet_weights_are_priors(flips):
    a = ours.CategoricalHMM(transmat_prior=[[5, 2], [2, 5]], emissionprob_prior=3).fit(flips)
    b = ours.CategoricalHMM(prior_stay=5, prior_switch=2, prior_emission=3).fit(flips)
    assert_same(a.transmat_, b.transmat_)


def test_overwriting_a_value_set_by_hand_warns(flips):
    model = ours.CategoricalHMM()
    model.transmat_ = np.eye(2)
    with pytest.warns(UserWarning, match="overwrites transmat_"):
        model.fit(flips)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ours.GaussianHMM(covariance_type="round"), "must be one of"),
        (ours.GaussianHMM(covars_prior=0.1), "use prior_normal"),
        (ours.PoissonHMM(lambdas_prior=1), "use prior_rate"),
        (ours.CategoricalHMM(params="st"), "set emissionprob_"),
    ],
)
def test_what_cannot_be_honoured_is_refused(model, message, flips):
    with pytest.raises(ValueError, match=message):
        model.fit(flips)


@pytest.mark.parametrize(
    ("settings", "method", "message"),
    [
        ({"method": "exact", "n_iter": 5}, "exact", "maximum likelihood were not used"),
        ({"n_iter": 5, "transmat_prior": 2}, "exact", 'method="baum-welch" uses them'),
        ({"method": "baum-welch", "prior_stay": 2}, "baum-welch", "priors were not used"),
    ],
)
def test_settings_that_play_no_part_are_reported(settings, method, message, flips):
    with pytest.warns(UserWarning, match=message):
        assert ours.CategoricalHMM(**settings).fit(flips).method_ == method


@each_family
def test_criteria_agree_at_the_maximum(name):
    X = observations(name)
    a, b = (
        by_hand(ours, name).set_params(method="baum-welch", init_params=""),
        by_hand(theirs, name),
    )
    a.fit(X)
    for attribute in ("startprob_", "transmat_", "emissionprob_", "lambdas_", "means_"):
        if hasattr(a, attribute):
            setattr(b, attribute, getattr(a, attribute))
    if name == "GaussianHMM":
        b.covars_ = a.covars_[:, 0]
    assert_same(a.score(X), b.score(X))
    assert_allclose([a.aic(X), a.bic(X)], [b.aic(X), b.bic(X)], rtol=0, atol=1e-8)
