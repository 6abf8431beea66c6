"""Faults for a Dask cluster. Workers import this module."""

import os

import distributed


class DiesOnce(distributed.WorkerPlugin):
    """Ends the first worker process that starts a task of some name."""

    def __init__(self, mark, task):
        self.mark, self.task = mark, task

    def transition(self, key, start, finish, **_):
        if finish == "executing" and str(key).startswith(self.task) and not self.mark.exists():
            self.mark.touch()
            os._exit(1)
