"""Made-up vocabularies, commonest first: a few familiar names, then a long tail built from parts."""

from functools import cache
from itertools import product

import numpy as np

WOMEN = """Maria Anna Sara Laura Emma Elena Julia Sofia Eva Alice Clara Nina Lucia Helen Paula Rosa Marta
Irene Hannah Karin Olivia Ruth Teresa Amina Mei Ingrid Chiara Fatima Grace Leila Agnes Beatrice Carmen Diana
Edith Frida Greta Hilda Isabel Joanna Katherine Linda Margaret Nadia Olga Priya Rachel Silvia Vera Yasmin"""
MEN = """John David Marco Daniel Peter Paul Thomas Luca Carlos Erik Michael James Adam Martin Ali Simon Victor
Robert Lars Wei Omar Hugo Oscar Henry Anton Samuel Ivan Felix George Pablo Andrew Bruno Charles Dario Edward
Francis Gustav Hassan Isaac Joseph Karl Leon Matthew Nils Patrick Rahul Stephen Tariq William Yusuf"""
FAMILIES = """Smith Rossi Garcia Wang Andersson Brown Martin Silva Khan Russo Jones Chen Lopez Novak Taylor
Nilsson Ferrari Patel Meyer Wilson Costa Nguyen Larsen Bianchi Murphy Kim Weber Romano Evans Santos Berg Ahmed
Walker Moreau Zhang Ricci Kowalski Hansen Clarke Torres Fischer Lindberg Greco Singh O'Brien Dubois Conti"""
STEMS = """Al Ash Bal Bar Bel Black Bran Brock Cal Car Chad Col Cor Dal Dan Dor Dun East El Fair Fal Fen For
Gal Gar Glen Gran Hal Har Hol Ing Jar Kel Ken Kir Lan Lind Lor Mal Mar Mel Mon Mor Ned Nor Oak Ol Pal Pen Quin
Rad Red Ros Sal San Shel Stan Sund Tal Thorn Tor Ul Val Ver Wal West Whit Win Yar Zan"""
JOINTS = "a e i o an en in on ar er or el il es is am em ing ber den ver ten mer lan ris cas tor bal gan sel"
FAMILY_ENDS = """son ton ley ford man berg ini etti ez ski ov sen wood field well by dal strom ard ier ano
elli escu ic land wick more lund quist ner"""
TOWN_ENDS = "bury ford ham mouth port stad ville wick haven bridge"
STREET_ENDS = ("Road", "Street", "Lane", "Avenue", "Close", "Way", "Hill", "Square")
GIVEN_ENDS = {"women": "a ia ina ella ette ise ene y ita", "men": "o io an us ert in as ek im"}


def _built(*parts: list[str]) -> list[str]:
    """Every way to join the parts, in an order that is arbitrary but always the same."""
    words = ["".join(pieces) for pieces in product(*parts)]
    return [words[index] for index in np.random.default_rng(0).permutation(len(words))]


def _vocabulary(familiar: str, ends: str, joints: int) -> list[str]:
    stems, endings = STEMS.split(), ends.split()
    tail = _built(stems, endings) + _built(stems, JOINTS.split()[:joints], endings)
    return list(dict.fromkeys(familiar.split() + tail))


@cache
def given_names(sex: str) -> list[str]:
    return _vocabulary(WOMEN if sex == "women" else MEN, GIVEN_ENDS[sex], joints=30)[:3000]


@cache
def surnames() -> list[str]:
    return _vocabulary(FAMILIES, FAMILY_ENDS, joints=30)


@cache
def towns() -> list[str]:
    return _vocabulary("", TOWN_ENDS, joints=10)


@cache
def streets() -> list[str]:
    return _built([f"{name} " for name in surnames()[:2000]], list(STREET_ENDS))
