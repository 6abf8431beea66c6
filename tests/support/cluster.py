"""Faults for a Dask cluster. Workers import this module."""

import os

import distributed


class DiesOnce(distributed.WorkerPlugin):
    """Ends the first worker process that starts comparing pairs."""

    def __init__(self, mark):
        self.mark = mark

    def transition(self, key, start, finish, **_):
        if finish == "executing" and "plausible" in str(key) and not self.mark.exists():
            self.mark.touch()
            os._exit(1)
