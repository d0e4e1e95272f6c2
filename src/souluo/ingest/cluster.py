"""Workers on a Dask cluster. They run the same functions as local ones, and the fetcher too."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from souluo.crawl.orders import Answer, Order
from souluo.errors import StorageError, UsageError, import_extra
from souluo.model import number_of
from souluo.outcomes import Outcome, Reason
from souluo.urls import host_of
from souluo.version import __version__

R = TypeVar("R")
_fetcher_lock = threading.Lock()


@cache
def _own_fetcher() -> Any:
    from souluo.crawl.fetching import HttpFetcher

    return HttpFetcher()


def _fetch(order: Order) -> Answer:
    import_extra("distributed", "dask").secede()  # waiting for a server should not hold one of the worker's cores
    with _fetcher_lock:
        fetcher = _own_fetcher()
    return fetcher.submit(order).result()  # type: ignore[no-any-return]


def _version() -> str:
    return __version__


class Cluster:
    """Dask does a lost worker's reading again by itself, and the crawler its fetching."""

    is_started = True

    def __init__(self, address: str, patience: float) -> None:
        self._address, self._patience = address, patience
        self._library = import_extra("distributed", "dask")
        self._closed = threading.Event()
        try:
            self._client = self._library.Client(address, timeout=min(patience, 30), set_as_default=False)
        except (OSError, TypeError, ValueError) as error:
            raise self._failure(error) from error
        try:
            self._client.wait_for_workers(1, timeout=patience)
            if set(self._client.run(_version).values()) != {__version__}:
                raise ImportError(f"every worker needs Souluo {__version__}")
        except (OSError, ImportError) as error:
            self._client.close()
            raise self._failure(error) from error
        self._workers = self._client.nthreads()
        self.count = max(2, sum(self._workers.values()))
        self._pending: dict[Future[Any], tuple[Any, str | None]] = {}
        threading.Thread(target=self._watch, daemon=True).start()

    def _failure(self, cause: object) -> StorageError:
        return StorageError(
            f"The Dask cluster at {self._address} failed: {cause}. Nothing is lost: mend it, and run this again."
        )

    def submit(self, work: Callable[..., R], *arguments: Any, host: str | None = None) -> Future[R]:
        """A host's requests all go to one worker, and fail with it. Dask would make them again at once, elsewhere,
        while the host is still answering the first ones.
        """
        future, workers = Future[R](), sorted(self._workers)
        worker = workers[number_of(host) % len(workers)] if host and workers else None
        try:
            # Without `pure=False`, equal calls would share one result.
            task = self._client.submit(work, *arguments, pure=False, workers=worker)
        except (OSError, RuntimeError) as error:
            raise self._failure(error) from error
        self._pending[future] = task, worker
        asyncio.run_coroutine_threadsafe(self._pass_on(task, future), self._client.loop.asyncio_loop)
        return future

    async def _pass_on(self, task: Any, future: Future[R]) -> None:
        try:
            result = await task
        except (Exception, asyncio.CancelledError) as error:
            self._fail(future, error if task.status == "error" else self._failure("the scheduler is gone"))
        else:
            if self._pending.pop(future, None) and not future.cancelled():
                future.set_result(result)

    def _fail(self, future: Future[Any], error: BaseException) -> None:
        if self._pending.pop(future, None) and not future.cancelled():
            future.set_exception(error)

    def _watch(self) -> None:
        """A task whose worker is gone would wait for ever."""
        seen = time.monotonic()
        while not self._closed.wait(0.5):
            with suppress(Exception):
                self._workers = self._client.nthreads()
                seen = time.monotonic() if self._workers else seen
            for future, (task, worker) in list(self._pending.items()):
                if time.monotonic() - seen > self._patience:
                    self._fail(future, self._failure("it has no worker"))
                elif worker and worker not in self._workers:
                    self._fail(future, ConnectionError("it left the cluster"))
                    with suppress(Exception):
                        task.cancel()

    def check_secrets(self, site: str) -> None:
        if not self._address.startswith("tls://"):
            raise UsageError(
                f"{site} has credentials, which are sent to a cluster only over tls://, not {self._address}."
            )

    def restart(self) -> None:
        """The cluster is not ours to start or restart. A task that hangs is left to it."""

    start = restart

    def close(self) -> None:
        self._closed.set()
        self._client.close()


class ClusterFetcher:
    is_remote = True

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def submit(self, order: Order) -> Future[Answer]:
        answer = Future[Answer]()

        def pass_on(done: Future[Answer]) -> None:
            error = done.exception()
            if isinstance(error, StorageError):
                answer.set_exception(error)
            else:
                answer.set_result(
                    Answer(outcome=Outcome(Reason.CONNECTION, f"a worker failed: {error!r}"[:200]))
                    if error
                    else done.result()
                )

        self._cluster.submit(_fetch, order, host=host_of(order.url)).add_done_callback(pass_on)
        return answer

    def close(self) -> None:
        """The workers keep their connections for the next run."""
