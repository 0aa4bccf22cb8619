"""Threads, signals, forks and Dask."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from dask.distributed import Client

import exact_hmm
from exact_hmm import CategoricalHMM

# The timer can fire only if the work has released the GIL.
INTERRUPTED = """
import signal, threading, time, exact_hmm
threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    exact_hmm.study(replicates=1_000_000)
except KeyboardInterrupt:
    time.sleep(1)
    before = time.process_time()
    time.sleep(1)
    print("idle" if time.process_time() - before < 0.1 else "busy")
    print(exact_hmm.CategoricalHMM(1, rational=True).fit([1, 0, 1]).summary().evidence)
"""


def mode(X):
    return CategoricalHMM(method="baum-welch").fit(X).summary()


def test_ctrl_c_stops_the_work_and_leaves_the_package_usable():
    output = subprocess.check_output([sys.executable, "-c", INTERRUPTED], text=True, timeout=30)
    assert output.split() == ["idle", "1/12"]


def test_threads_share_a_fit(flips):
    fit = CategoricalHMM().fit(flips).result_
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(fit.forecast, [3] * 8)) == [fit.forecast(3)] * 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_fit(flips):
    expected = mode(flips)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(mode, [flips]).get(timeout=60) == expected


def test_dask_equals_a_serial_run(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "python/examples")
    import dask_cluster

    series = np.random.default_rng(0).integers(2, size=(120, 12)).tolist()
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        assert len({os.getpid(), *client.run(os.getpid).values()}) == 3
        summaries = dask_cluster.summaries(client, series)
        study = dask_cluster.study(client, replicates=120, length=12)
        model = client.submit(CategoricalHMM().fit, series[0]).result()
    assert summaries == [CategoricalHMM().fit(own).summary() for own in series]
    assert study == exact_hmm.study(lengths=[12], replicates=120)
    assert model.summary() == summaries[0]
