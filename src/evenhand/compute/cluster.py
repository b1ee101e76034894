"""The same tasks on a Dask cluster. A large array crosses the network once for each worker."""

import io
import pickle
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, TypeVar

import cloudpickle
import distributed
import numpy as np

from evenhand.errors import InputError
from evenhand.messages import first_line, logger, quoted
from evenhand.version import VERSION

T = TypeVar("T")

_LARGE_BYTES = 2**16
_SECONDS_TO_CONNECT = 15
_SECONDS_BETWEEN_CHECKS = 5

_held: dict[str, Any] = {}  # on a worker: the arrays that it was sent
_busy = threading.Lock()  # torch has one generator for each process, so tasks take turns


class _Array(distributed.WorkerPlugin):
    """Unlike scattered data, a plugin outlives any worker, and reaches those that join later."""

    def __init__(self, array: Any) -> None:
        self.name, self.array = f"evenhand-{uuid.uuid4().hex}", array

    def setup(self, worker: Any) -> None:
        _held[self.name] = self.array

    def teardown(self, worker: Any) -> None:
        _held.pop(self.name, None)


class _Unpacker(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        return _held[name]


def _perform(packed: bytes) -> Any:
    with _busy:
        try:
            work, task = _Unpacker(io.BytesIO(packed)).load()
        except ImportError as error:
            raise InputError(f"A Dask worker lacks the module {error.name}. Install it.") from None
        return work(*task)


class Cluster:
    def __init__(self, client: distributed.Client) -> None:
        self.client = client
        self.sent: dict[int, _Array] = {}  # holding the array keeps its id from being reused

    def run(
        self, work: Callable[..., T], tasks: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, T]]:
        """Yield each task's position and result, as it ends. A lost worker's tasks run again."""
        try:
            waiting = {
                self.client.submit(_perform, self._packed((work, task)), pure=False): position
                for position, task in enumerate(tasks)
            }
            while waiting:
                for future in self._ended(list(waiting)):
                    yield waiting.pop(future), future.result()
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise InputError(
                f"The Dask cluster failed: {first_line(error)}. The same command goes on from "
                "the trials that have finished."
            ) from error

    def _ended(self, futures: list[Any]) -> set[Any]:
        warned = False
        while True:
            with suppress(TimeoutError), self.client.as_current():
                return distributed.wait(futures, _SECONDS_BETWEEN_CHECKS, "FIRST_COMPLETED").done
            if not warned and not self.client.nthreads():
                logger.warning("The Dask cluster has no worker. Waiting for one to join.")
                warned = True

    def _packed(self, task: Any) -> bytes:
        file = io.BytesIO()
        pickler = type("Packer", (cloudpickle.Pickler,), {"persistent_id": self._name_of})(file)
        pickler.dump(task)
        return file.getvalue()

    def _name_of(self, value: Any) -> str | None:
        if not isinstance(value, np.ndarray) or value.nbytes < _LARGE_BYTES:
            return None
        if id(value) not in self.sent:
            self.sent[id(value)] = _Array(value)
            self.client.register_plugin(self.sent[id(value)])
        return self.sent[id(value)].name


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    try:
        client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {quoted(address)}: {first_line(error)}. Give the "
            "address that `dask scheduler` printed, such as tcp://HOST:8786."
        ) from error
    with client:
        cluster = Cluster(client)
        _check_workers(client)
        try:
            yield cluster
        finally:
            for array in cluster.sent.values():
                if client.status != "running":
                    break
                with suppress(OSError):
                    client.unregister_worker_plugin(array.name)


def _check_workers(client: distributed.Client) -> None:
    found = client.run(lambda: import_module("evenhand").__version__, on_error="return")
    for worker, version in found.items():
        if version != VERSION:
            has = f"evenhand {version}" if isinstance(version, str) else "no evenhand"
            raise InputError(f"The Dask worker {worker} has {has}. Install evenhand {VERSION}.")
    if max(client.nthreads().values(), default=1) > 1:
        logger.warning(
            "A Dask worker runs one trial at a time, however many threads it has. To use all "
            "cores, start the workers with --nthreads 1 and --nworkers set to the cores."
        )
