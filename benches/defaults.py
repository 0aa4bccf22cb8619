"""Everyday commands with default options on real data, in CPU seconds and peak memory.

`python benches/defaults.py FOLDER [PROGRAM]` reads the data sets that are not shipped from FOLDER,
and sets the release build against another program, such as that of an earlier commit. Further
arguments choose among the jobs. A job is stopped after `LIMIT` seconds, and then shows `>`.
"""

import os
import random
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("PROGRAM", ROOT / "target/release/exact-hmm")
LIMIT = float(os.environ.get("LIMIT", 150))

PANEL = "--wide --id id"
DEFAULTS = "fit {local}/sp_defaults.csv --column Bdefaults --trials Bobligors --family binomial"
FORECAST = "forecast --steps 1000 --csv {shipped}"
JOBS = {
    "select-employment": f"select {{local}}/employment_panel.csv {PANEL}",
    "select-geyser": "select {shipped}/geyser.csv --column long",
    "select-coins": "select coins.csv",
    "fit-sleep": f"fit {{local}}/sleep_panel.csv {PANEL} --states 4 --family categorical",
    "fit-preproglucagon": "fit {local}/preproglucagon.fasta",
    "baum-welch-mvad": f"fit {{local}}/mvad.csv {PANEL} --states 5 --method baum-welch",
    "fit-defaults": DEFAULTS,
    "plot-defaults": f"{DEFAULTS} --plot fit.svg",
    "forecast-poisson": f"{FORECAST}/earthquakes.csv --column count --family poisson",
    "forecast-normal": f"{FORECAST}/geyser.csv --column waiting --family normal",
}


def measured(program: str | Path, arguments: list[str], folder: str) -> tuple[float, str]:
    """The CPU seconds of one run, and a cell of the table."""
    quiet = subprocess.DEVNULL
    with subprocess.Popen([program, *arguments], cwd=folder, stdout=quiet, stderr=quiet) as child:
        timer = threading.Timer(LIMIT, child.kill)
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        timer.cancel()
    assert not os.WIFEXITED(status) or os.WEXITSTATUS(status) == 0, arguments
    seconds, mark = usage.ru_utime + usage.ru_stime, ">" * os.WIFSIGNALED(status)
    return seconds, f"{mark}{seconds:.3g} s, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    chosen = [name for name in JOBS if name in sys.argv] or list(JOBS)
    local, *others = (Path(own).resolve() for own in sys.argv[1:] if own not in JOBS)
    places = {"local": local, "shipped": ROOT / "examples/data"}
    coin = random.Random(1)
    with tempfile.TemporaryDirectory() as folder:
        flips = (str(coin.getrandbits(1)) for _ in range(1000))
        Path(folder, "coins.csv").write_text("\n".join(["y", *flips]))
        for name in chosen:
            arguments = [word.format(**places) for word in JOBS[name].split()]
            ours, cell = measured(PROGRAM, arguments, folder)
            for other in others:
                theirs, own = measured(other, arguments, folder)
                cell += f" | {own} | {theirs / ours:.1f}"
            print(f"| {name} | {cell} |", flush=True)


if __name__ == "__main__":
    main()
