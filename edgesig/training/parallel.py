"""Work on every core or on a Dask cluster, with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from joblib import Parallel, delayed, parallel_config
from tqdm import tqdm

from edgesig.errors import EdgesigError
from edgesig.training.journal import next_stage

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


def run_all(function: Callable[[Item], Result], items: Sequence[Item], label: str) -> Iterator[Result]:
    """Results in order. Inside `resumable` they are written to disk, so they must hold no name and no ink."""
    finished, keep = next_stage()
    yield from finished
    rest = items[len(finished) :]
    # One item alone is not worth starting workers for.
    jobs = Parallel(n_jobs=-1 if len(rest) > 1 else 1, return_as="generator")
    results = jobs(delayed(function)(item) for item in rest)
    for result in tqdm(results, desc=label, total=len(items), initial=len(finished), disable=None):
        keep(result)
        yield result


@contextmanager
def on_cluster(address: str) -> Iterator[None]:
    """Sends the work of `run_all` to the workers of a Dask scheduler."""
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise EdgesigError(f"{address}: no Dask scheduler answers ({error})") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError as error:
            raise EdgesigError(f"{address}: the scheduler has no workers") from error
        with parallel_config(backend="dask"):
            yield
