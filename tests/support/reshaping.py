"""Ways in which the same records may reach a user. Each takes the tables, each id's entity and a generator."""

import numpy as np
import pandas as pd


def _fields(table):
    return [column for column in table if column != "rec_id"]


def _word(rng, count):
    return ["".join(letters).title() for letters in rng.choice(list("abdegiklmnorstu"), (count, 7))]


def questionnaire(tables, entity, rng):
    """Thirty answers on a five-point scale, which go together within a record and not between records."""
    reshaped = []
    for table in tables:
        scores = rng.normal(size=(len(table), 1)) + rng.normal(size=(len(table), 30))
        answers = pd.DataFrame(np.digitize(scores, [-1.5, -0.5, 0.5, 1.5]) + 1, table.index).add_prefix("q")
        reshaped.append(table.join(answers))
    return reshaped


def batches(tables, entity, rng):
    """Records were typed twenty at a time, each batch with its number, day, clerk and box."""
    reshaped, clerks = (
        [],
        [f"{first} {last}" for first, last in zip(_word(rng, 25), _word(rng, 25), strict=True)],
    )
    for table in tables:
        count = len(table) // 20 + 1
        about = pd.DataFrame({
            "batch": [f"B{number:05d}" for number in rng.choice(99_999, count, replace=False)],
            "typed": (np.datetime64("2015-01-01") + rng.integers(2_000, size=count)).astype(str),
            "clerk": rng.choice(clerks, count),
            "box": rng.integers(1, 400, count),
        })  # fmt: skip
        reshaped.append(table.join(about.iloc[rng.integers(count, size=len(table))].set_axis(table.index)))
    return reshaped


def remarks(tables, entity, rng):
    """A column of free remarks, half of them stock phrases, and a random key that each table made for itself."""
    words = np.array([word.lower() for word in _word(rng, 600)])
    stock = [" ".join(rng.choice(words, 6)) for _ in range(12)]
    return [
        table.assign(
            remark=[
                rng.choice(stock) if rng.random() < 0.5 else " ".join(rng.choice(words, 9))
                for _ in table.index
            ],
            key=[f"{number:016x}" for number in rng.integers(2**62, size=len(table))],
        )
        for table in tables
    ]


def rotated_headers(tables, entity, rng):
    """In the last table each column stands under its neighbour's header."""
    columns = _fields(tables[-1])
    return [*tables[:-1], tables[-1].rename(columns=dict(zip(columns, np.roll(columns, 1), strict=True)))]


def coded_labels(tables, entity, rng):
    """The last of two tables has codes of its own for the labels of each column that has few."""
    last = tables[-1].copy()
    for column in _fields(last) if len(tables) > 1 else []:
        if (count := last[column].nunique()) <= 60:
            codes = [f"c{number}" for number in rng.permutation(count)]
            last[column] = last[column].map(dict(zip(last[column].dropna().unique(), codes, strict=True)))
    return [*tables[:-1], last]


RESHAPINGS = [questionnaire, batches, remarks, rotated_headers, coded_labels]
