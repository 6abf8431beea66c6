"""Telling people from their relatives.

Those who moved house share a name and a birth date; relatives share a surname and an address. The counts of
patterns cannot say which of the two groups are the matches, so it takes knowing which fields are personal.
Firms in one building are relatives too, and their name is what is personal to them.
"""

import re
from collections.abc import Sequence

import numpy as np

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.schema.columns import plain
from jlink.core.linkage.schema.fields import Field

_GIVEN = (
    r"first|given|fore|^[fg]name|christian|^nome$|^nombre|for?namn|tilltal|vorname|prenom|voornaam|^ming$"
)
_BIRTH = r"birth|dob|born|^b(y|year|date)$|yob|nasc|nacim|naiss|geb|fod|^(age|eta|alder|alter|edad|nianling)"
_TITLE = r"^(full|legal|trad(e|ing))?(name|nom|namn|nome)$|titl|titol|business|company|firm|organi[sz]|denomina|ragione"
_SHARED = r"post|zip|^cap$|plz|phone|tel|house|home|addr|famil"
TWINS = 0.025  # the share of people who are twins; the data cannot tell it from errors
_GENERATION = 30  # years


class Traits:
    def __init__(self, fields: Sequence[Field], one_to_one: bool) -> None:
        self.given = np.array([field.kind in ("name", "text") and _named(field, _GIVEN) for field in fields])
        self.sex = np.array(
            [
                field.kind == "category" and field.usage.distinct < 6 and 0.4 < field.chance < 0.7
                for field in fields
            ]
        )
        titles = (
            np.array([field.kind == "text" and _named(field, _TITLE) for field in fields]) & ~self.given.any()
        )
        short = np.array([field.usage.words <= 4 * field.usage.distinct for field in fields])
        # Short names that are only partly alike are other names. One-to-one rivals allow more trust.
        self.brief = (titles if one_to_one else titles | self.given) & short
        titles &= short | (not one_to_one)
        self.personal = self.given | titles | [_dates_birth(field) for field in fields]
        # Twins pass for matches only where a whole birth date or an address makes their agreement overwhelming.
        birth, kinds = self.personal & ~self.given, np.array([field.kind for field in fields])
        twins = self.given.any() and birth.any() and ("date" in kinds[birth] or "text" in kinds[~self.given])
        own = self.given | self.sex | [_identifies(field) for field in fields]
        self.own = tuple(np.flatnonzero(own & twins).tolist())

    def like_relatives(self, states: np.ndarray) -> np.ndarray:
        """Pairs that differ in a personal field and agree in none, and those that could be twins of two sexes."""
        personal, apart = states[:, self.personal], states >= lv.REMOTE
        agree = ((personal == lv.SAME) | (personal == lv.CLOSE)).any(axis=1)
        apart[:, self.brief] |= states[:, self.brief] == lv.FAR
        twins = apart[:, self.given].any(axis=1) & apart[:, self.sex].any(axis=1)
        differ = apart[:, self.personal].any(axis=1) | ((personal == lv.FAR).sum(axis=1) > 1)
        return twins | (differ & ~agree)


def _named(field: Field, hint: str) -> bool:
    return bool(re.search(hint, plain(field.name)))


def _identifies(field: Field) -> bool:
    coded = field.kind == "code" or _named(field, "mail")
    return coded and field.usage.distinct > 0.2 * field.present and not _named(field, _SHARED)


def _dates_birth(field: Field) -> bool:
    if field.usage.years is not None:
        return bool(field.usage.years > _GENERATION) or _named(field, _BIRTH)
    return field.whole and _named(field, _BIRTH) and field.usage.distinct > _GENERATION
