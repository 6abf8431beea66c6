"""The kinds of field, and which of them some values are."""

from collections.abc import Sequence

from jlink.core.linkage.comparators import custom
from jlink.core.linkage.comparators import levels as lv
from jlink.core.linkage.comparators.base import Comparator, Examples
from jlink.core.linkage.comparators.category import Category
from jlink.core.linkage.comparators.code import Code
from jlink.core.linkage.comparators.date import Date
from jlink.core.linkage.comparators.items import Items
from jlink.core.linkage.comparators.name import Name
from jlink.core.linkage.comparators.number import Number, WholeNumber
from jlink.core.linkage.comparators.place import Place
from jlink.core.linkage.comparators.text import Text, are_emails
from jlink.core.linkage.comparators.title import Title
from jlink.core.linkage.values.distinct import Distinct

# In the order in which they are tried.
KINDS: dict[str, type[Comparator]] = {
    kind.kind: kind for kind in (Date, Place, Category, Items, Code, Number, Title, Text, Name)
}


def kind_of(parts: Sequence[Distinct]) -> str:
    """Of a field, from its values in each table."""
    examples = Examples(parts)
    if not examples.by_table:
        return Category.kind
    kinds = (kind for kind in KINDS.values() if kind is not Code or not are_emails(examples))
    return next(kind.kind for kind in kinds if kind.recognises(examples))


def levels_of(method: str, signed: bool) -> lv.ComparisonLevels:
    """By the name that they have in a saved file, with every level that a role may add."""
    known = [custom.LEVELS, *(kind("birth").levels(signed) for kind in (*KINDS.values(), WholeNumber))]
    return {levels.method: levels for levels in known}[method]
