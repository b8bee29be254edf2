"""A worker process for plain Python. Each has a pool of its own, so that a crash is pinned on one batch."""

import os
import signal
import threading
import time
import uuid

import loky
import numpy as np

from optibench.study import shipping
from optibench.study.backlog import Backlog, Job

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_STARTING = threading.Lock()  # loky sets up its shared state without a lock


class Worker:
    """Starts at its first batch, and again after a crash."""

    def __init__(self, parcel: bytes, stop: np.ndarray) -> None:
        self._parcel, self._stop, self._token = parcel, stop, uuid.uuid4().hex
        self._pool: loky.ProcessPoolExecutor | None = None

    def run(self, batch: list[Job], backlog: Backlog) -> None:
        try:
            with _STARTING:
                if self._stop[0]:
                    return
                parcel = b"" if self._pool else self._parcel
                self._pool = self._pool or loky.ProcessPoolExecutor(
                    1, initializer=_follow, initargs=(os.getpid(),), env=_ONE_THREAD
                )
                future = self._pool.submit(shipping.work, self._token, parcel, shipping.addressed(batch))
            backlog.settle(batch, future.result())
        except loky.BrokenProcessPool:
            self.close()
            if not self._stop[0]:
                backlog.crashed(batch)

    def close(self) -> None:
        with _STARTING:
            pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(kill_workers=bool(self._stop[0]))


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""

    def watch() -> None:
        while os.getppid() == ancestor:
            time.sleep(0.2)
        os._exit(1)

    ancestor = parent if os.name == "posix" else os.getppid()  # on Windows a launcher stands between the two
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
