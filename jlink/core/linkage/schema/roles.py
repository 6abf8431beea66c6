"""What each field stands for, judged by its values and by how it behaves. A header is only a hint."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.date import are_years
from jlink.core.linkage.comparators.nicknames import given_names
from jlink.core.linkage.schema.columns import plain
from jlink.core.linkage.schema.identifying import Agreement
from jlink.core.linkage.schema.sampled import SampledField
from jlink.core.linkage.values.vocabulary import ORDINALS

GENERATION = 30  # years
ROWS = 400
FEW_NAMES = 100

HINTS = {
    "given": r"first|given|fore|^[fg]name|christian|^nome$|^nombre|for?namn|tilltal|vorname|prenom|voornaam|^ming$",
    "surname": r"last|sur|family|^lname|cognome|apellido|efternamn|nachname|achternaam|^xing$",
    "birth": r"birth|dob|born|^b(y|year|date)$|yob|nasc|nacim|naiss|geb|fod|^(age|eta|alder|alter|edad|nianling)",
    "sex": r"sex|gender|sesso|^kon$|geschlecht",
    "address": r"addr|street|indirizzo|adress|post|zip|^cap$|plz|town|city|suburb|phone|^tel|house|home",
    "organisation": r"titl|titol|business|company|firm|organi[sz]|denomina|ragione",
}


def infer_roles(
    fields: Sequence[SampledField],
    seeds: np.ndarray,
    agreement: Mapping[str, Agreement],
    given: Mapping[str, str],
) -> dict[str, str]:
    """By field. `given` has the user's own."""
    roles = dict(given)

    def assign(role: str, chosen: Sequence[SampledField]) -> None:
        roles.update({field.name: role for field in chosen if field.name not in roles})

    def having(*wanted: str) -> list[SampledField]:
        return [field for field in fields if roles.get(field.name) in wanted]

    def free(*kinds: str) -> list[SampledField]:
        return [field for field in fields if field.name not in roles and field.kind in kinds]

    assign("address", [field for field in free("place", "text") if _is_address(field)])
    names = [field for field in free("name", "text") if _holds_names(field)]
    binary = [field for field in free("category", "number") if _is_binary(field)]
    # A few names that agree by chance alone are the clerks'. Many may be those of relatives.
    names = [name for name in names if agreement[name.name].identifies or len(name.counts) > FEW_NAMES]
    personal = [name for name in names if given_share(name) > 0.25]
    sexes = [sex for sex in binary if "female" in _words(sex)[0] or _hinted(sex, "sex")]
    # A region follows from a village as the sex does from a given name, so what is known already comes first.
    sexes = sexes or [sex for sex in binary if any(_tells(name, sex, fields) for name in personal or names)]
    assign("sex", sexes)
    personal += [
        name for name in names if name not in personal and any(_tells(name, sex, fields) for sex in sexes)
    ]
    personal += [
        name for name in names if _hinted(name, "given") and (not personal or given_share(name) > 0.15)
    ]
    _name_roles(personal or _varying_at_home(names, having("address"), seeds), names, roles)

    people = bool(having("given", "full_name"))
    dated = [field for field in free("date", "number") if _dates_birth(field, people)]
    dated = [field for field in dated if agreement[field.name].identifies] or dated * people
    assign("birth", sorted(dated, key=lambda field: (not _hinted(field, "birth"), _middle_year(field)))[:1])
    texts = [field for field in free("text") if not _are_emails(field)] or free("name")[
        : len(free("name")) == 1
    ]
    if texts and not having("given", "full_name", "organisation"):
        title = max(texts, key=lambda field: (_information(field, agreement[field.name]), field.name))
        born = any(field.kind == "date" or _hinted(field, "birth") for field in having("birth"))
        if title.kind == "text" and (born or having("sex")) and title in names:
            assign("full_name", [title])
        elif not born and not having("sex") and len(free("name")) < 2 + 9 * (title.kind == "text"):
            roles = {name: role for name, role in roles.items() if role != "birth" or name in given}
            assign("organisation", [title])
    assign(
        "address",
        [field for field in free("name", "code", "text") if _moves_with(field, having("address"), seeds)],
    )
    assign("birth", [field for field in free("category", "name") if numbers_generations(field)])
    assign("identifier", [field for field in free("code", "list", "text") if _is_identifier(field)])
    return {field.name: roles.get(field.name, "other") for field in fields}


def like_relatives(states: np.ndarray, roles: Sequence[str], sources: int = 1) -> np.ndarray:
    """Pairs that differ in a personal field and agree in none, and those of two sexes whose given names differ.

    Those who moved house share a name and a birth date; relatives share a surname and an address. The counts of
    patterns cannot say which of the two groups are the matches, so it takes knowing which fields are personal.
    Where there are several `sources`, their titles for one thing may well differ by a word.
    """
    role = np.array(roles)
    own = states[:, is_personal(roles)]
    worded = (role == "full_name") | ((role == "organisation") & (sources == 1))
    apart = states >= np.where(worded, lv.FAR, lv.REMOTE)
    agree = ((own == lv.SAME) | (own == lv.CLOSE)).any(axis=1)
    differ = apart[:, is_personal(roles)].any(axis=1) | ((own == lv.FAR).sum(axis=1) > 1)
    siblings = apart[:, role == "sex"].any(axis=1) & (states[:, role == "given"] > lv.SAME).any(axis=1)
    return siblings | (differ & ~agree)


def is_personal(roles: Sequence[str]) -> np.ndarray:
    """The fields that relatives, or firms in one building, do not share."""
    people = "given" in roles or "full_name" in roles
    return np.isin(
        roles, ["given", "birth", *["full_name"] * ("given" not in roles), *["organisation"] * (not people)]
    )


def _hinted(field: SampledField, role: str) -> bool:
    names = (field.name, *(column for columns in field.spec.columns for column in columns))
    return any(re.search(HINTS[role], plain(name)) for name in names)


def _words(field: SampledField) -> tuple[set[str], list[list[str]]]:
    """Those of some records, all together and by record."""
    rows = np.flatnonzero(field.codes >= 0)
    by_record = [text.split() for text in field.texts(rows[:: 1 + len(rows) // ROWS])] or [[""]]
    return {word for words in by_record for word in words}, by_record


def _are_emails(field: SampledField) -> bool:
    return bool(np.mean(["@" in text for text in field.originals.texts[:ROWS].to_pylist()] or [False]) > 0.5)


def _is_address(field: SampledField) -> bool:
    """A house number and a few words."""
    records = _words(field)[1]
    numbered = [
        len(words) <= 12 and any(re.fullmatch(r"\d{1,5}[a-z]?", word) for word in words[:1] + words[-2:])
        for words in records
    ]
    return field.kind == "place" or bool(
        not _are_emails(field) and (np.mean(numbered) > 0.6 or _hinted(field, "address"))
    )


def _holds_names(field: SampledField) -> bool:
    records = _words(field)[1]
    brief = np.mean([len(words) <= 5 and all(map(str.isalpha, words)) for words in records]) > 0.85
    return bool(
        brief and not _are_emails(field) and field.chance < 0.15 + 1 / (field.counts.sum() + 1) ** 0.5
    )


def _is_binary(field: SampledField) -> bool:
    return 2 <= len(field.counts) <= 12 and np.sort(field.counts)[-2:].sum() > 0.9 * field.counts.sum()


def given_share(field: SampledField) -> float:
    """Of the records, those with a word that is a common given name, beyond what as many surnames would give."""
    records = _words(field)[1]
    share = np.mean([any(word in given_names() for word in words) for words in records])
    return float(share - 0.1 * min(np.mean(list(map(len, records))) - 1, 3))


def _tells(name: SampledField, sex: SampledField, fields: Sequence[SampledField]) -> bool:
    """Whether different people who share a word of the name share the sex too, as with given names."""
    rows, hashes, short = name.tokens
    wanted = ~short & (sex.codes[rows] >= 0)
    order = np.argsort(hashes[wanted], kind="stable")
    rows, hashes = rows[wanted][order], hashes[wanted][order]
    pairs = np.column_stack([rows[:-1], rows[1:]])[np.diff(hashes) == 0]
    others = [field for field in fields if field is not name and field.chance < 0.05]
    for field in others:  # or they may be one person, or one family
        first, second = field.codes[pairs.T]
        pairs = pairs[(first != second) | (first < 0)]
    if not others or len(pairs) < 30:
        return False
    agree, words = np.equal(*sex.codes[pairs.T]).mean(), len(rows) / len(np.unique(rows))
    error = 3 * np.sqrt(sex.chance * (1 - sex.chance) / len(pairs))
    return bool(agree - sex.chance - error > 0.5 / words * (1 - sex.chance))


def _name_roles(
    personal: Sequence[SampledField], names: Sequence[SampledField], roles: dict[str, str]
) -> None:
    """Of the fields that hold given names, those of several words hold the surname too, unless another does."""
    others = [
        name
        for name in names
        if name not in personal
        and (name.chance < 0.05 or _hinted(name, "surname"))
        and name.name not in roles
    ]
    single = [name for name in personal if name.kind == "name"]
    if len(single) > 1 and not others:  # some surnames have a male and a female form
        others = [name for name in single if len(name.counts) > 2 * min(len(one.counts) for one in single)]
        others = [name for name in others if given_share(name) < 0.15]
    surname = max(
        others,
        key=lambda name: (_hinted(name, "surname"), name.kind == "name", len(name.counts)),
        default=None,
    )
    for name in personal:
        last_known = np.mean([words[-1] in given_names() for words in _words(name)[1]]) > 0.4
        alone = (
            name.kind == "text" and not single and not _hinted(name, "given") and not (surname and last_known)
        )
        roles.setdefault(name.name, "surname" if name is surname else "full_name" if alone else "given")
    if surname and "given" in roles.values():
        roles.setdefault(surname.name, "surname")


def _varying_at_home(
    names: Sequence[SampledField], homes: Sequence[SampledField], seeds: np.ndarray
) -> list[SampledField]:
    """A name that often differs between records with the same address and another name the same."""
    for home in homes:
        pairs = home.sharing(2_000)
        differs = {name: name.differs(pairs) for name in names if name.kind == "name" and name.chance < 0.05}
        for name in differs:
            for other in differs:
                within, converse = (
                    (differs[name] & ~differs[other]).sum(),
                    (differs[other] & ~differs[name]).sum(),
                )
                if within > max(4 * converse, 0.1 * len(pairs), 10) and len(name.counts) < len(other.counts):
                    return [name]
    return []


def _years(field: SampledField) -> np.ndarray:
    numbers = field.numbers[field.codes >= 0]
    return 1970 + numbers / 365.25 if field.kind == "date" else numbers


def _middle_year(field: SampledField) -> float:
    """An age counts as later than any date."""
    years = _years(field)
    return float(np.median(years)) if field.kind == "date" or are_years(years) else np.inf


def _dates_birth(field: SampledField, people: bool) -> bool:
    if not len(years := _years(field)) or not (field.kind == "date" or field.whole_numbers):
        return False
    low, high = np.quantile(years, [0.1, 0.9])
    if field.kind == "date" or are_years(years):
        return bool(high - low > GENERATION) or _hinted(field, "birth")
    aged = (
        people and 0 <= low < 50 and high < 95 and high - low > GENERATION and np.quantile(years, 0.995) < 110
    )
    return len(field.counts) > GENERATION and (bool(aged) or _hinted(field, "birth"))


def numbers_generations(field: SampledField) -> bool:
    """Jr, Sr, III."""
    return bool(np.mean([words[0] in ORDINALS for words in _words(field)[1]]) > 0.8)


def _information(field: SampledField, agreement: Agreement) -> float:
    """Roughly, what it tells of a pair. Without matches to judge by, a short text is taken to agree more often."""
    words = float(np.mean(list(map(len, _words(field)[1]))))
    agrees = agreement.kappa[1:].mean() if agreement.pairs >= 20 else 1 / max(words, 6)
    agrees /= 10 if words > 4 and given_share(field) > 0.1 else 1  # a list of people
    filled = field.counts.sum() / len(field.codes)
    return float(-np.log(field.chance) * agrees * filled * (1.3 if _hinted(field, "organisation") else 1))


def _moves_with(field: SampledField, homes: Sequence[SampledField], seeds: np.ndarray) -> bool:
    """Whether it changes when the address does."""
    for home in homes:
        moved, changed = home.differs(seeds), field.differs(seeds)
        if moved.sum() >= 10 and (~moved).any() and changed[moved].mean() > 0.3 + 3 * changed[~moved].mean():
            return True
    return _hinted(field, "address") and not _are_emails(field)


def _is_identifier(field: SampledField) -> bool:
    return (field.kind != "text" or _are_emails(field)) and len(field.counts) > 0.2 * field.counts.sum()
