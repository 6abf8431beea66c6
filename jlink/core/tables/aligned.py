"""Text whose columns are lined up with spaces."""

import re
from itertools import pairwise

import numpy as np


def column_starts(header: str, lines: list[str]) -> list[int] | None:
    """Where each column begins, if blank gutters run down between the header's names; otherwise None."""
    width = max(map(len, [header, *lines]))
    if width > 10_000 or not any("  " in line for line in [header, *lines]):
        return None
    filled = np.zeros(width, bool)
    for start in range(-1, len(lines), 5000):
        block = np.array([header, *lines[max(start, 0) : start + 5000]], f"U{width}")
        filled |= (block.view(np.uint32).reshape(-1, width) > ord(" ")).any(axis=0)
    spans = np.flatnonzero(np.diff(filled, prepend=False, append=False)).reshape(-1, 2).tolist()
    named = [n for n, (start, stop) in enumerate(spans) if header[start:stop].strip()]
    if len(named) not in (len(header.split()), len(re.split(" {2,}", header.strip()))):
        return None
    # Words of a cell may line up by chance, so two names are parted at the widest gutter between them.
    starts = [0, spans[named[0]][0]] if named[0] else [0]  # row names, as R prints them
    for left, right in pairwise(named):
        starts.append(spans[max(range(right, left, -1), key=lambda n: spans[n][0] - spans[n - 1][1])][0])
    return starts


def cut(line: str, starts: list[int]) -> list[str]:
    return [line[start:stop].strip() for start, stop in pairwise([*starts, None])]
