"""A Dask cluster, and how much one of its tasks may take on."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import call
from typing import Any
from uuid import uuid4

import numpy as np
from dask import annotate, delayed
from dask.delayed import Delayed

from jlink.core.work import gathered, held

FEWEST_ROWS, MOST_ROWS = 50_000, 2_000_000  # of a part, memory allowing
HEADROOM = (
    40  # a thread's memory over its part's: tasks make copies, and a worker must hold more than its task
)
UNSTATED = 4e9  # bytes, where workers have no limit

# Arrays go in the graph on purpose: scattered ones are lost with the worker that holds them.
warnings.filterwarnings("ignore", "Sending large graph")


@dataclass(frozen=True)
class Cluster:
    client: Any
    part: int  # rows

    @classmethod
    def of(cls, client: Any, rows: int, row_bytes: float) -> "Cluster":
        workers = client.scheduler_info()["workers"].values()
        memory = min(
            ((one["memory_limit"] or UNSTATED) / one["nthreads"] for one in workers), default=UNSTATED
        )
        even = rows / max(2 * sum(client.nthreads().values()), 1)
        fitting = memory / HEADROOM / max(row_bytes, 100)
        return cls(client, max(1, int(min(max(even, FEWEST_ROWS), MOST_ROWS, fitting))))

    @property
    def chunk(self) -> int:
        """Pairs to compare in one task, each of which may bring two records."""
        return self.part // 2 + 1

    @property
    def bucket(self) -> int:
        """Entries to pair up in one task, at eight bytes each."""
        return 25 * self.part

    def held(self, value: object) -> Any:
        return held(self.client, value)

    def sent(self, name: str, task: Callable[..., Any]) -> Callable[..., Delayed]:
        """As `delayed(task)`, but what the task carries goes to each worker only once."""
        future = self.held(task)
        return lambda *arguments: delayed(call)(future, *arguments, dask_key_name=f"{name}-{uuid4()}")

    def started(self, tasks: Sequence[Delayed]) -> list[Any]:
        """Futures, whose results stay on the workers for as long as they are kept here."""
        return self.client.compute(list(tasks), optimize_graph=False)

    def finished(self, tasks: Sequence[Delayed], label: str, after: Sequence[Delayed]) -> list[Any]:
        """The same, once they are done. The progress shown includes some tasks that come before."""
        futures = self.started([*tasks, *map(delayed(id), [*after, *tasks])])
        gathered(self.client, futures[len(tasks) :], label)
        return futures[: len(tasks)]

    def results(self, tasks: Sequence[Delayed], label: str) -> list[Any]:
        return gathered(self.client, self.started(tasks), label)


def exchanged(lists: Sequence[Any], count: int) -> list[list[Delayed]]:
    """From tasks that each give `count` pieces to the pieces that belong together.

    Dask moves and spills the pieces. Its DataFrame shuffles took several times the time or the memory.
    """
    with annotate(priority=1):  # or a list waits, is spilled, and is read back for each of its pieces
        return [[pieces[place] for pieces in lists] for place in range(count)]


def cut(ordered: np.ndarray, bounds: np.ndarray) -> list[np.ndarray]:
    """Copies, so that each piece can be freed on its own."""
    return [piece.copy() for piece in np.split(ordered, np.searchsorted(ordered, bounds))]
