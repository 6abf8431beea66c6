"""A simulated cohort study, and the death register that it is linked to."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd
import pyarrow as pa

from jlink.datasets.people import CENSUS_DAY, _population, _record, _require

START, END = np.datetime64("2010-01-01"), np.datetime64("2024-12-31")
AT_BIRTH, AGEING = (
    3e-5,
    0.09,
)  # Gompertz's law: the hazard of a woman who does not smoke, and its yearly growth
RATIOS = {"smoker": 2.0, "migrant": 1.0, "male": 1.5}
SMOKERS, MIGRANTS, WORSE = 0.25, 0.25, 2.5  # migrants' records have WORSE times the mistakes
OUTSIDERS = 9  # in the population, for each member of the cohort
KEYS = ["first_name", "surname", "sex", "birth_date", "town"]


@dataclass(frozen=True, eq=False)
class CohortStudy:
    """It unpacks as in `members, deaths = cohort()`."""

    members: pd.DataFrame
    deaths: pd.DataFrame
    truth: pd.DataFrame  # each member's id, and the certificate and date of any death
    rates: pd.DataFrame  # of death in the whole population, by sex and five years of age

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return iter((self.members, self.deaths))

    def __repr__(self) -> str:
        died = self.truth["died"].count()
        return f"A simulated cohort of {len(self.members):,}, with {died:,} of a register's {len(self.deaths):,} deaths"


def cohort(rows: int = 5000, *, error: float = 1, seed: int = 0) -> CohortStudy:
    """A cohort enrolled from 2010 to 2012, and a register of the whole population's deaths up to the end of 2024.

    The hazard ratios are 2 for smokers, 1.5 for men and 1 for migrants, whose records have more mistakes.

    rows: the members of the cohort.
    error: a factor on every rate of mistakes and moves.
    seed: of the random draws.
    """
    _require("rows", rows, 1, 2_000_000, Integral)
    _require("error", error, 0, 4)
    _require("seed", seed, 0, 2**64, Integral)
    rng, size = np.random.default_rng(seed), rows * (1 + OUTSIDERS)
    order = rng.permutation(size)
    everyone = {name: codes[order] for name, codes in _population(rng, size).items()}
    everyone["born"] = everyone["born"] - (CENSUS_DAY - START) - 12 * 365  # aged 30 and over at the start
    entry = START + rng.integers(0, 3 * 365, size)
    age, smoker, migrant = (
        (entry - everyone["born"]).astype(int) / 365.25,
        rng.random(size) < SMOKERS,
        rng.random(size) < MIGRANTS,
    )
    hazard = AT_BIRTH * np.exp(AGEING * age) * RATIOS["smoker"] ** smoker * RATIOS["male"] ** everyone["male"]
    lived = np.log1p(AGEING * rng.exponential(size=size) / hazard) / AGEING
    died = entry + np.ceil(lived * 365.25).astype(int)

    def recorded(who: np.ndarray) -> pd.DataFrame:
        rates = error * np.where(migrant[who], WORSE, 1)
        fields = _record(rng, {name: codes[who] for name, codes in everyone.items()}, size, rates)
        return pa.table({name: fields[name] for name in KEYS}).to_pandas()

    members = recorded(np.arange(rows)).assign(
        enrolled=entry[:rows],
        age=age[:rows].round(1),
        smoker=smoker[:rows].astype(int),
        migrant=migrant[:rows].astype(int),
    )
    members.insert(0, "id", [f"M{number:06}" for number in range(rows)])
    dead = rng.permutation(np.flatnonzero(died <= END))
    deaths = recorded(dead).assign(died=died[dead])
    deaths.insert(0, "id", [f"D{number:06}" for number in range(len(dead))])
    known = deaths[["id", "died"]].set_axis(dead).rename(columns={"id": "certificate"})
    last = age + np.minimum(lived, (END - entry).astype(int) / 365.25)
    return CohortStudy(
        members, deaths, members[["id"]].join(known), _rates(age, last, died <= END, everyone["male"])
    )


def _rates(first: np.ndarray, last: np.ndarray, died: np.ndarray, male: np.ndarray) -> pd.DataFrame:
    rows = []
    for sex, own in (("F", ~male), ("M", male)):
        for age in range(25, 100, 5):
            until = age + 5 if age < 95 else np.inf
            years = (np.minimum(last[own], until) - np.maximum(first[own], age)).clip(0).sum()
            rows.append(
                (sex, age, np.sum(died[own] & (last[own] >= age) & (last[own] < until)) / max(years, 1))
            )
    return pd.DataFrame(rows, columns=["sex", "age", "rate"])
