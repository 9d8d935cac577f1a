"""Work on every core, with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def run_all(function: Callable[[Item], Result], items: Sequence[Item], label: str) -> Iterator[Result]:
    """Results in order. One item alone is not worth starting workers for."""
    jobs = Parallel(n_jobs=-1 if len(items) > 1 else 1, return_as="generator")
    yield from tqdm(
        jobs(delayed(function)(item) for item in items), desc=label, total=len(items), disable=None
    )
