"""Counts and lists, as the results' sentences give them."""

from collections.abc import Iterable


def counted(count: float, one: str, many: str = "") -> str:
    return f"{count:,.0f} {one if round(count) == 1 else many or one + 's'}"


def listed(items: Iterable[object], most: int = 5) -> str:
    shown = [str(item) for item, _ in zip(items, range(most + 1), strict=False)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")
