"""The forms that data can take, and the errors for bad input."""

import numpy as np
import pandas as pd
import pytest

import exact_hmm
from exact_hmm import BinomialHMM, CategoricalHMM, DoubleChainHMM, PoissonHMM


def evidence(X, lengths=None, **columns):
    return CategoricalHMM(rational=True).fit(X, lengths, **columns).result_.fractions().evidence


BITS = [0, 1, 1, 0, 1]
COMPLETE = [
    "abbab",
    ["no", "yes", "yes", "no", "yes"],
    (3, 7, 7, 3, 7),
    [[bit] for bit in BITS],
    [BITS],
    [bool(bit) for bit in BITS],
    *(np.array(BITS, dtype) for dtype in (bool, "u1", "i4", ">i8", "f4", object, str, bytes)),
    np.array(BITS)[:, None],
    np.array(BITS[::-1], float)[::-1],
    np.frombuffer(b" " + np.array(BITS).tobytes(), int, offset=1),
    np.repeat(BITS, 2)[::2, None],
    pd.Series(BITS, index=[9, 8, 7, 6, 5]),
    pd.DataFrame({"x": BITS}),
    pd.Categorical(list("abbab")),
    pd.Series([bool(bit) for bit in BITS], dtype="category"),
]
GAPPED = [
    [1, None, 0],
    ["b", float("nan"), "a"],
    np.array([1, np.nan, 0]),
    np.ma.array([1, 5, 0], mask=[0, 1, 0]),
    pd.Series([1, None, 0], dtype="Int64"),
    pd.Series([True, None, False], dtype="boolean"),
    pd.Series(["b", None, "a"], dtype="string"),
    pd.Categorical(["b", None, "a"]),
]


@pytest.mark.parametrize("X", COMPLETE)
def test_every_form_gives_the_same_fit(X):
    assert evidence(X) == evidence(BITS)


@pytest.mark.parametrize("X", GAPPED)
def test_time_advances_over_a_gap(X):
    assert evidence(X) == evidence([1, 0, 0]) + evidence([1, 1, 0])


def test_sequences_are_never_joined():
    apart = evidence([0, 1, 0, 1, 1, 1], [2, 4])
    assert apart == evidence([[0, 1], np.array([0, 1, 1, 1])])
    assert apart == evidence([["a", "b"], pd.Series(list("abbb"))])
    assert apart != evidence([0, 1, 0, 1, 1, 1])


def test_categories_declare_the_alphabet():
    model = CategoricalHMM(1).fit(pd.Categorical(["good"] * 5, ["good", "bad"]))
    assert model.symbols_.tolist() == ["good", "bad"]
    assert model.emissionprob_[0] == pytest.approx([6 / 7, 1 / 7])
    assert set(model.sample(99, 0)[0].ravel()) == {"good", "bad"}


def test_known_states_split_the_evidence():
    parts = [evidence(BITS, known=[None, state, None, None, np.nan]) for state in (0, 1)]
    assert sum(parts) == evidence(BITS)


def test_trials_and_exposure():
    binomial = BinomialHMM(1).fit([[1, 2], [0, 3]], trials=[[2, 4], [0, 4]])
    assert binomial.probs_[0, 0] == pytest.approx(7 / 12)
    assert BinomialHMM(1, n_trials=5).fit([1, 5]).probs_[0, 0] == pytest.approx(7 / 12)
    poisson = PoissonHMM(1, prior_rate=(1, 1)).fit([2, 3], exposure=[1.5, 0.5])
    assert poisson.lambdas_[0, 0] == pytest.approx(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CategoricalHMM().fit([]), "symbol|no observations"),
        (lambda: CategoricalHMM().fit([None, None]), "no observations"),
        (lambda: CategoricalHMM().fit(None), "must be a sequence"),
        (lambda: CategoricalHMM().fit(np.zeros((4, 2))), r"shape \(4, 2\)"),
        (lambda: CategoricalHMM().fit([[0, 1], 1]), "mixes"),
        (lambda: CategoricalHMM().fit([[[0, 1], [1, 1]]]), "nested"),
        (lambda: CategoricalHMM().fit([0, {}]), "step 1"),
        (lambda: CategoricalHMM().fit([0, 10**400]), "too large"),
        (lambda: CategoricalHMM().fit(BITS, [2, 2]), "add up to 4"),
        (lambda: CategoricalHMM().fit(BITS, [6, -1]), "whole number"),
        (lambda: CategoricalHMM().fit(BITS, known=[0, 1, 2, 0, 0]), "step 2: the known state 2"),
        (lambda: CategoricalHMM().fit(BITS, known=[0.5] * 5), "whole number"),
        (lambda: CategoricalHMM().fit("aca").score("ab"), 'step 1: unknown symbol "b"'),
        (lambda: CategoricalHMM(0).fit(BITS), "number of states"),
        (lambda: CategoricalHMM(2.5).fit(BITS), "n_components"),
        (lambda: CategoricalHMM(n_features=10**12).fit(BITS), "at most 10000"),
        (lambda: CategoricalHMM(method="best").fit(BITS), "method: unknown variant"),
        (lambda: CategoricalHMM(level=2).fit(BITS), "level"),
        (lambda: CategoricalHMM(prior_stay=-1).fit(BITS), "must be positive"),
        (lambda: CategoricalHMM(fixed={"rate": 1}).fit(BITS), "names no parameter"),
        (lambda: CategoricalHMM(method="exact", max_memory=1).fit(BITS), "memory"),
        (lambda: CategoricalHMM().score(BITS), "call fit"),
        (lambda: CategoricalHMM(tol="low").fit(BITS), "tolerance: invalid type"),
        (lambda: CategoricalHMM().fit(BITS).set_params(n_features=3).partial_fit([1]), "changed"),
        (lambda: CategoricalHMM().summary(), "call fit"),
        (lambda: CategoricalHMM().fit(BITS).sample(-1), "n_samples"),
        (lambda: CategoricalHMM().fit(BITS).sample(10**15), "simulated steps"),
        (lambda: CategoricalHMM().fit(BITS).result_.draws(10**15), "draws"),
        (lambda: CategoricalHMM().fit(BITS).result_.forecast(0), "1"),
        (lambda: DoubleChainHMM(memory=10**9).fit(BITS), "limit"),
        (lambda: PoissonHMM().fit([1, -2]), "step 1"),
        (lambda: PoissonHMM().fit([1, np.inf]), "step 1"),
        (lambda: PoissonHMM().fit([1, 2], trials=3), "takes no trials"),
        (lambda: PoissonHMM().fit([1, 2], exposure=[1]), "1 values for 2 steps"),
        (lambda: BinomialHMM(n_trials=3).fit([1, 5]), "step 1: 5 successes in only 3"),
        (lambda: BinomialHMM().fit([1, 5]), "trials"),
        (lambda: exact_hmm.load(__file__), "not a kept fit"),
    ],
)
def test_bad_input_is_a_value_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_attributes_set_by_hand_are_checked():
    model = CategoricalHMM()
    model.startprob_, model.transmat_, model.emissionprob_ = [1, 0], np.eye(2), np.eye(2)
    assert model.score([0, 1]) == -np.inf
    with pytest.raises(ValueError, match="step 1: this step is impossible"):
        model.predict([0, 1])
    model.transmat_ = np.ones((2, 2))
    with pytest.raises(ValueError, match="sums to 2"):
        model.score([0])
    model.transmat_ = np.eye(3)
    with pytest.raises(ValueError, match="transmat_ has shape"):
        model.score([0])
