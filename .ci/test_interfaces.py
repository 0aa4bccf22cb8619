"""The program, Python and R give the same numbers, and open each other's kept fits.

`tests/referee.rs` holds the program to the library. This needs both it and the R package built.
"""

import json
import re
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import exact_hmm

ROOT = Path(__file__).parents[1]

# For each file, one request as the program, Python and R take it.
REQUESTS = {
    "geyser": ("--column long", {"responses": "long"}, {}, "long ~ 1"),
    "trial": (
        "--column symptoms --id patient --time week --transition-by arm --prior-stay 2",
        {"responses": "symptoms", "transition_by": "arm", "prior_stay": 2},
        {"id": "patient", "time": "week"},
        "symptoms ~ 1, transition = ~arm, id = patient, time = week, prior_stay = 2",
    ),
    "earthquakes": (
        "--column count --time year --family poisson --states 3 --method sample --seed 5",
        {
            "responses": "count",
            "family": "poisson",
            "n_components": 3,
            "method": "sample",
            "random_state": 5,
        },
        {"time": "year"},
        "count ~ 1, family = poisson, states = 3, time = year, method = 'sample', seed = 5",
    ),
}


def output(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def in_r(code, **options):
    return output("Rscript", "-e", "library(exacthmm)", "-e", code, **options)


def in_program(*arguments):
    return json.loads(output(ROOT / "target/debug/exact-hmm", "fit", *arguments, "--json"))


@pytest.mark.parametrize("name", REQUESTS)
def test_one_request_gives_the_same_numbers(name, tmp_path):
    options, settings, layout, arguments = REQUESTS[name]
    file = ROOT / f"examples/data/{name}.csv"
    kept = [tmp_path / f"{own}.json" for own in ("program", "python", "r")]

    expected = in_program(file, *options.split(), "--save", kept[0])
    exact_hmm.HMM(**settings).fit(pd.read_csv(file), **layout).save(kept[1])
    in_r(f"write_fit(exact_hmm({arguments}, data = read.csv('{file}')), '{kept[2]}')")

    for path in kept:
        assert in_program("--load", path) == expected
        assert exact_hmm.load(path).summary().parameters == expected["parameters"]
        printed = in_r(f"cat(sprintf('%.17g', coef(read_fit('{path}'))))").split()
        assert list(map(float, printed)) == [own["estimate"] for own in expected["parameters"]]


@pytest.mark.parametrize("page", ["README.md", "docs/r.md"])
def test_the_r_examples_give_what_their_comments_say(page, tmp_path):
    code = "".join(re.findall(r"```r\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "page.R").write_text(code)
    printed = output("Rscript", "page.R", cwd=tmp_path).splitlines()
    assert printed
    for promised in re.findall(r" # (.*)$", code, re.M):
        assert f"[1] {promised}" in printed
