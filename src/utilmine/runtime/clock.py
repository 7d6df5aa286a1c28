"""The clock that time limits go by."""

import threading
from time import monotonic


class Clock:
    """Seconds since it was made. It is paused while kernels compile; pauses may overlap."""

    def __init__(self) -> None:
        self._lock, self._pauses = threading.Lock(), 0
        self._start = self._paused_at = monotonic()

    def now(self) -> float:
        with self._lock:
            return (self._paused_at if self._pauses else monotonic()) - self._start

    def pause(self) -> None:
        with self._lock:
            if not self._pauses:
                self._paused_at = monotonic()
            self._pauses += 1

    def resume(self) -> None:
        with self._lock:
            if self._pauses == 1:
                self._start += monotonic() - self._paused_at
            self._pauses = max(0, self._pauses - 1)  # A compile may be older than the clock.
