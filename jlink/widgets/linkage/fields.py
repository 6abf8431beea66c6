"""The tab that shows which columns are compared with which, and as what, and links again with others."""

from html import escape
from typing import Any, NamedTuple

from jlink.core.errors import JlinkError
from jlink.core.linkage.results.merging import free_name
from jlink.core.linkage.schema.columns import plain
from jlink.core.linkage.schema.spec import ROLES
from jlink.widgets import text
from jlink.widgets.linkage import records
from jlink.widgets.linkage.desk import Desk, Press, button, menu
from jlink.widgets.linkage.following import Following, Page

MOST_UNUSED = 60
BY_FIELD = ("compare", "recode", "m", "u", "points", "roles")  # the options that name fields
ADVICE = (
    "Tick the fields to compare, and choose the column of each table that holds them. "
    "The weights are in bits, for values that are equal and that differ."
)


class Field(NamedTuple):
    name: str
    columns: list[Any]  # by table, as `on` takes them: a column, several, a function or None
    role: str = ""  # empty if the field is not compared


class FieldsPage(Page):
    def __init__(self, view: Following) -> None:
        super().__init__(view)
        self.widget = self.desk = Desk(view, self._link_again)
        self._columns = [list(table.columns) for table in self.linkage.inputs.without_ids(sampled=True)]
        self._fit: object = None
        self.fields: list[Field] = []

    def refresh(self) -> None:
        linkage = self.linkage
        if self._fit is linkage.base_fit:
            return
        self._fit, facts, count = linkage.base_fit, linkage.fields, len(self._columns)
        try:
            linkage.require_tables("changing the fields")
        except JlinkError as error:
            left_out = text.notes(f"Left out: {name} {why}." for name, why in linkage.left_out.items())
            return self.desk.show("", {}, text.table(facts.round(1), rows=200) + left_out + text.note(error))
        compared = [
            Field(name, list(given) if isinstance(given, list | tuple) else [given] * count, facts.role[name])
            for name, given in linkage.pairing.items()
        ]
        unused = self._unused()
        self.fields = [*compared, *unused[:MOST_UNUSED], Field("", [None] * count)]
        rows = []
        for at, field in enumerate(self.fields):
            if field.role:
                known = facts.loc[field.name]
                said = f"{known.kind}, {known.agree:+z.1f} or {known.differ:+z.1f}"
                said += f"; depends on {known.depends_on}" * bool(
                    known.depends_on
                ) + f"; {known.notes}" * bool(known.notes)
            else:
                said = self._reason(field) if field.name else "a further field"
            rows.append(self._row(at, field, said))
        head = ["field", *map(escape, linkage.inputs.labels), "role", ""]
        more = text.note(f"{len(unused) - MOST_UNUSED:,} more columns are in the menus.") * (
            len(unused) > MOST_UNUSED
        )
        table = records.grid(head, ["".join(rows[: len(compared)]), "".join(rows[len(compared) :])])
        action = f'<div class="jl-keys">{button("link", "Link again")}{text.note(ADVICE)}</div>'
        self.desk.show(len(self.fields), {}, f'<div class="jl-fields">{table}</div>{more}{action}')

    def _unused(self) -> list[Field]:
        """Columns of one header stand together."""
        found: dict[str, Field] = {}
        for source, columns in enumerate(self._columns):
            used = self.linkage.compared_columns(source)
            for column in (column for column in columns if column not in used):
                field = found.setdefault(plain(column), Field(str(column), [None] * len(self._columns)))
                field.columns[source] = column
        return list(found.values())

    def _reason(self, field: Field) -> str:
        names = [field.name, *(f"{field.name} ({label})" for label in self.linkage.inputs.labels)]
        why = next(
            (self.linkage.left_out[name] for name in names if name in self.linkage.left_out), "was not chosen"
        )
        return f"Left out: it {why}."

    def _offered(self, field: Field, source: int) -> list[Any]:
        """A table's menu, with what the field has now first."""
        own = field.columns[source]
        return [own, *(column for column in [None, *self._columns[source]] if column != own)]

    def _row(self, at: int, field: Field, said: str) -> str:
        box = f'<label><input type="checkbox" value="{at}"{" checked" * bool(field.role)}> {escape(field.name)}</label>'
        menus = [
            menu(list(map(_worded, self._offered(field, source))), 0) for source in range(len(field.columns))
        ]
        roles = menu(["inferred", *ROLES], ROLES.index(field.role) + 1 if field.role else 0)
        return f"<tr><th>{box}</th>{''.join(f'<td>{cell}</td>' for cell in [*menus, roles, text.note(said)])}</tr>"

    def _link_again(self, press: Press) -> None:
        linkage, width = self.linkage, len(self._columns) + 1
        on: dict[str, list[Any]] = {}
        roles: dict[str, str | None] = {}
        for at in press.ticked:
            field, (*picks, role) = self.fields[at], map(int, press.typed[at * width :][:width])
            columns = [self._offered(field, source)[pick] for source, pick in enumerate(picks)]
            held = [column for column in columns if column is not None]
            if len(held) < min(2, len(columns)):
                raise JlinkError(
                    f"{field.name or 'the further field'} needs a column in two tables; choose them, or untick it"
                )
            name = field.name if field.role else free_name(field.name or _worded(held[0]), on)
            on[name], chosen = columns, ROLES[role - 1] if role else ""
            if chosen != field.role:
                roles[name] = chosen or None
        if not on:
            raise JlinkError("tick at least one field")
        changes: dict[str, Any] = {}
        for option in BY_FIELD:
            before = linkage.options.get(option) or {}
            wanted = {**before, **roles} if option == "roles" else before
            if (
                kept := {name: way for name, way in wanted.items() if name in on and way is not None}
            ) != before:
                changes[option] = kept or None
        if on != {field.name: field.columns for field in self.fields if field.role}:
            changes["on"] = _simplest(on)
        if not changes:
            raise JlinkError("nothing was changed; tick or untick a field, or choose another column or role")
        linkage.refit(**changes)


def _worded(column: Any) -> str:
    if callable(column):
        return "your function"
    return (
        "–"
        if column is None
        else " + ".join(map(str, column))
        if isinstance(column, list | tuple)
        else str(column)
    )


def _simplest(on: dict[str, list[Any]]) -> dict[str, list[Any]] | list[str]:
    """As words such as cognome=surname, if those can say it."""
    for name, columns in on.items():
        if name != columns[0] or not all(
            isinstance(one, str) and "=" not in one and one == one.strip() for one in columns
        ):
            return on
    return [name if len(set(columns)) == 1 else "=".join(columns) for name, columns in on.items()]
