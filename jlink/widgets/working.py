"""The "Working…" sign of a view, which stays up for as long as any work wants it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ipywidgets import DOMWidget


class Working:
    def __init__(self, widget: DOMWidget) -> None:
        self.widget = widget
        self._reasons: set[object] = set()
        self._lock = threading.Lock()

    def start(self, reason: object) -> None:
        with self._lock:
            self._reasons.add(reason)
            self.widget.add_class("jl-busy")

    def stop(self, reason: object) -> None:
        with self._lock:
            self._reasons.discard(reason)
            if not self._reasons:
                self.widget.remove_class("jl-busy")

    @contextmanager
    def after(self, seconds: float) -> Iterator[None]:
        """Show the sign once the block has taken this long."""
        reason = object()
        timer = threading.Timer(seconds, self.start, [reason])
        if seconds:
            timer.start()
        else:
            self.start(reason)
        try:
            yield
        finally:
            if seconds:
                timer.cancel()
                timer.join()
            self.stop(reason)
