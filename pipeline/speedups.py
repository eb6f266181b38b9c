"""Threads and tuning that only save time. Results are the same without them.

The comment above each says how much slower rooflake is without it, as measured on two cores.
"""

import gc
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

THREADS = min(os.process_cpu_count() or 1, 4)


# Without it, a backfill of one small profile takes 15% longer.
@contextmanager
def tuned_for_one_command() -> Iterator[None]:
    """Collect garbage seldom, and not at all as the interpreter exits. Start no BLAS threads."""
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # They spin while pyarrow imports numpy.
    try:
        yield
    finally:
        gc.freeze()


# Without it, one small profile takes 26% longer: DuckDB builds the views while Python imports.
def start_early(work: Callable[[], object]) -> None:
    """Start `work`, which caches its result, on a thread of its own."""
    threading.Thread(target=work).start()


# Without it, a grid of a million shapes takes 13% longer: it writes while the next rows are read.
class BackgroundThread(ThreadPoolExecutor):
    """Runs one step at a time beside the caller. No step queues, so memory stays flat."""

    def __init__(self) -> None:
        super().__init__(max_workers=1)
        self._step: Future[None] | None = None

    # A caller that does some of the work meanwhile saves another 10% on that grid.
    @property
    def is_busy(self) -> bool:
        return self._step is not None and not self._step.done()

    def start(self, step: Callable[[], None]) -> None:
        self.wait()
        self._step = self.submit(step)

    def wait(self) -> None:
        if self._step:
            self._step.result()


# Without it, a trace of a million rows takes 20% longer.
def one_ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Yield the items, making the next one on another thread while the caller uses this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


# Without it, 2,000 small files take 12% longer: one group of them leaves cores idle.
def map_on_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], stop: threading.Event
) -> Iterator[Result]:
    """Yield the result for each item in order. If that is cut short, set `stop` for `work`."""
    with ThreadPoolExecutor(THREADS) as threads:
        try:
            yield from threads.map(work, items)
        except BaseException:
            stop.set()  # Ctrl-C reaches only the main thread.
            raise
