"""Many separate series and a simulation study on Dask. Run as a script, it uses a local cluster."""

from collections.abc import Sequence

from dask.distributed import Client

import exact_hmm
from exact_hmm import CategoricalHMM, Report, Study

BATCH = 50


def summaries(client: Client, series: Sequence[Sequence[int]]) -> list[Report | ValueError]:
    """Fits each series by itself. A batch of them makes one task."""
    model = CategoricalHMM(symbols=[0, 1])
    batches = (series[first : first + BATCH] for first in range(0, len(series), BATCH))
    tasks = [client.submit(exact_hmm.fit_each, model, batch) for batch in batches]
    return [summary for batch in client.gather(tasks) for summary in batch]


def study(client: Client, replicates: int, length: int) -> Study:
    """Runs ranges of replicates apart, and joins them."""
    ranges = (range(replicates)[first : first + BATCH] for first in range(0, replicates, BATCH))
    tasks = [client.submit(exact_hmm.study, lengths=[length], replicates=own) for own in ranges]
    return exact_hmm.join_studies(client.gather(tasks))


def main() -> None:
    truth = CategoricalHMM().fit("0000011111000011110000")
    series = [truth.sample(30, random_state=seed)[0].ravel().tolist() for seed in range(200)]
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        print(summaries(client, series)[0])
        print(study(client, replicates=200, length=30))


if __name__ == "__main__":
    main()
