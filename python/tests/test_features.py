"""Estimators of several features, against hmmlearn."""

import pickle

import numpy as np
import pytest
import sklearn.base
import sklearn.exceptions
from hmmlearn import hmm as theirs
from numpy.testing import assert_allclose

import exact_hmm
from exact_hmm import hmm as ours

CHAIN = {"startprob_": [0.6, 0.4], "transmat_": [[0.8, 0.2], [0.3, 0.7]]}
MATRIX = np.array([[1.0, 0.5, 0.1], [0.5, 2.0, -0.3], [0.1, -0.3, 1.5]])
MEANS = {"means_": [[0.0, 1.0, -2.0], [3.0, -1.0, 0.5]]}
CASES = {
    "spherical": ("GaussianHMM", MEANS | {"covars_": [0.7, 2.0]}),
    "diag": ("GaussianHMM", MEANS | {"covars_": [[1.0, 2.0, 0.5], [0.8, 1.0, 3.0]]}),
    "full": ("GaussianHMM", MEANS | {"covars_": [MATRIX, 2 * MATRIX[::-1, ::-1]]}),
    "tied": ("GaussianHMM", MEANS | {"covars_": MATRIX}),
    "poisson": ("PoissonHMM", {"lambdas_": [[1.0, 6.0, 2.0], [5.0, 0.5, 3.0]]}),
    "multinomial": ("MultinomialHMM", {"emissionprob_": [[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]]}),
}
LENGTHS = [70, 130]
each_case = pytest.mark.parametrize("case", CASES)


def by_hand(package, case, **settings):
    name, emissions = CASES[case]
    if name == "GaussianHMM":
        settings |= {"covariance_type": case} | ({"covars_prior": 0} if package is theirs else {})
    if name == "MultinomialHMM":
        settings["n_trials"] = 5
    model = getattr(package, name)(2, **settings)
    for attribute, values in (CHAIN | emissions).items():
        setattr(model, attribute, np.array(values))
    return model


def observations(case):
    return by_hand(theirs, case).sample(200, random_state=0)[0]


@each_case
def test_the_same_parameters_give_the_same_results(case):
    a, b, X = by_hand(ours, case), by_hand(theirs, case), observations(case)
    for method in ("score", "predict", "predict_proba"):
        assert_allclose(getattr(a, method)(X, LENGTHS), getattr(b, method)(X, LENGTHS), atol=1e-9)
    assert a.score([X[:70], X[70:]]) == a.score(X, LENGTHS)


@pytest.mark.parametrize("case", sorted(CASES.keys() - {"spherical"}))
def test_baum_welch_takes_the_same_steps(case):
    settings = {"init_params": "", "tol": -np.inf, "n_iter": 4}
    a, b, X = by_hand(ours, case, **settings), by_hand(theirs, case, **settings), observations(case)
    with pytest.warns(RuntimeWarning, match="NOT CONVERGED"):
        a.fit(X, LENGTHS)
    b.fit(X, LENGTHS)
    for attribute in CHAIN | CASES[case][1]:
        assert_allclose(getattr(a, attribute), getattr(b, attribute), atol=1e-9)
    assert a.n_features == b.n_features


@each_case
def test_samples_have_the_distribution_of_hmmlearn(case):
    X, Y = (by_hand(own, case).sample(5000, random_state=1) for own in (ours, theirs))
    assert (X[0].shape, X[0].dtype.kind) == (Y[0].shape, Y[0].dtype.kind)
    for state in (0, 1):
        x, y = (values[states == state] for values, states in (X, Y))
        assert_allclose(x.mean(axis=0), y.mean(axis=0), atol=0.25)
        assert_allclose(np.corrcoef(x.T), np.corrcoef(y.T), atol=0.12)


@each_case
def test_a_fit_is_kept_with_its_estimator(case, tmp_path):
    X = observations(case)[:60]
    model = sklearn.base.clone(by_hand(ours, case, n_init=4)).fit(X)
    model.save(tmp_path / "fit.json")
    for again in (exact_hmm.load(tmp_path / "fit.json"), pickle.loads(pickle.dumps(model))):
        assert type(again) is type(model)
        assert again.score(X) == pytest.approx(model.score(X), rel=1e-12)
    assert model.sample(3)[0].shape == (3, 3)


def test_a_spherical_fit_climbs_to_the_same_maximum():
    settings, X = {"init_params": "", "tol": 1e-12, "n_iter": 1000}, observations("spherical")
    a, b = (by_hand(own, "spherical", **settings).fit(X) for own in (ours, theirs))
    assert a.score(X) == pytest.approx(b.score(X), abs=1e-8)


def test_one_tied_feature_has_one_variance():
    X = observations("tied")[:, :1]
    model = ours.GaussianHMM(2, "tied", n_iter=500).fit(X)
    other = theirs.GaussianHMM(2, "tied", covars_prior=0, n_iter=500, tol=1e-9, random_state=0)
    assert_allclose(model.covars_, other.fit(X).covars_, rtol=1e-3)


@pytest.mark.parametrize("name", ["CategoricalHMM", "GaussianHMM", "PoissonHMM", "MultinomialHMM"])
def test_the_arguments_of_hmmlearn_pass_by_position_and_by_name(name):
    defaults = getattr(theirs, name)().get_params()
    assert getattr(ours, name)(**defaults)._described()["states"] == 1
    code = getattr(theirs, name).__init__.__code__
    order = code.co_varnames[1 : code.co_argcount]
    settings = getattr(ours, name)(*range(len(order))).get_params()
    assert [settings[own] for own in order] == list(range(len(order)))


def test_what_needs_no_fit_and_what_does():
    model = ours.GaussianHMM(2)
    with pytest.raises(sklearn.exceptions.NotFittedError) as caught:
        model.predict(np.zeros((3, 1)))
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), ValueError)
    model.transmat_ = np.array(CHAIN["transmat_"])
    assert_allclose(model.get_stationary_distribution(), [0.6, 0.4])


def test_faults_in_features_are_named():
    with pytest.raises(ValueError, match="3 features"):
        by_hand(ours, "full").score(np.zeros((4, 2)))
    with pytest.raises(ValueError, match="step 1: the counts add up to 4"):
        by_hand(ours, "multinomial").score([[1, 2, 2], [1, 1, 2]])
    with pytest.raises(ValueError, match="positive definite"):
        by_hand(ours, "tied").covars_ = np.ones((3, 3)) - np.eye(3)
    with pytest.warns(UserWarning, match="3 sequences of 2 steps"):
        ours.PoissonHMM().fit([[1, 2], [3, 4], [5, 6]])


def test_a_left_right_model_keeps_its_zeros():
    model = ours.GaussianHMM(3, init_params="cm")
    model.startprob_ = np.array([1.0, 0, 0])
    model.transmat_ = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]])
    model.fit(observations("diag")[:60, :1])
    assert model.startprob_.tolist() == [1, 0, 0]
    assert not np.tril(model.transmat_, -1).any()
    assert model.transmat_[0, 2] == 0
