"""The one editor of plans: how a changed option displaces others. Flags beside a plan and the app's form both use it.

A change wins over what was there, and displaces no more than it must. Changes that are made together never displace
each other: if they cannot stand together, the plan is refused when it is checked.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from lvqkit._base.errors import InputError
from lvqkit._base.options import Declaration, declared, several
from lvqkit.plan.options import Plan, by_assay
from lvqkit.plan.rules import conflicts, is_default
from lvqkit.tables.cells.spellings import loose
from lvqkit.tables.columns.given import COLUMN_OPTIONS, contradict

# For each option that is set, its values as a list. They may be texts that are not yet valid. An empty list unsets it.
Entries = dict[str, list[Any]]

# The options that are about a column's levels or its unit, and so go with that column.
_OF_A_COLUMN = {"target": ("positive", "classes", "merge", "censored", "outcome", "order"), "time": ("horizon",)}
_FEATURES_BESIDE_ONLY = ("keep", "clinical")


def _plain_value(declaration: Declaration, values: list[Any]) -> Any:
    """An option's value, from a list of values that have their types already."""
    takes_a_list = declaration.n_values != 1 or declaration.is_by_assay
    return declaration.plain(values if takes_a_list else values[0])


@dataclass(frozen=True)
class Editor:
    """The rules of editing, for the options of one command as one front end writes them."""

    declarations: Mapping[str, Declaration]
    read: Callable[[Declaration, list[Any]], Any] = _plain_value  # raises `InputError` for an entry that is not valid
    column_key: Callable[[str], str] = loose  # equal for two names of one column
    is_study: bool = True  # or else the classes are a saved model's, whichever column holds them

    def edited(self, entries: Entries, replaced: Entries | None = None, added: Entries | None = None) -> Entries:
        """The entries after one edit, which gives some options new values and adds values to others."""
        replaced = replaced or {}
        added = added or {}
        changes = replaced | added
        edited = entries | {name: self.columns_kept(entries, name, changes) for name in COLUMN_OPTIONS}
        edited |= replaced
        for name, values in added.items():
            edited[name] = _extended(self.declarations[name], edited.get(name, []), values)

        for option, dependants in _OF_A_COLUMN.items():
            if self.is_study and self._has_lost_its_column(option, entries, edited):
                edited |= {name: [] for name in dependants if name not in changes}
        if changes.get("panel") and "select" not in changes:  # a panel is a selection
            edited["select"] = []
        outdated = self._conflicts(edited) - self._conflicts(entries) - changes.keys()
        return {name: values for name, values in edited.items() if values and name not in outdated}

    def columns_kept(self, entries: Entries, option: str, changes: Entries) -> list[Any]:
        """The columns of an option to which the changes give no rival role, and which a new `only` does not omit."""
        columns = entries.get(option, [])
        rivals = [name for name in changes if name in COLUMN_OPTIONS and contradict(option, name)]
        taken = self._keys(column for rival in rivals for column in changes[rival])
        kept = [column for column in columns if self.column_key(str(column)) not in taken]
        if option in _FEATURES_BESIDE_ONLY and changes.get("only"):
            features = self._keys(changes["only"])
            return [column for column in kept if self.column_key(str(column)) in features]
        if option == "only" and not kept:
            return columns  # an empty list would make every column a feature
        return kept

    def for_assays(self, entries: Entries, assays: Collection[str]) -> Entries:
        """The entries without the choices for assays other than these."""
        edited = dict(entries)
        for name, values in entries.items():
            if self.declarations[name].is_by_assay:
                edited[name] = [choice for choice in values if _assay_of(choice) in ("", *assays)]
        return {name: values for name, values in edited.items() if values}

    def _keys(self, columns: Iterable[Any]) -> set[str]:
        return {self.column_key(str(column)) for column in columns}

    def _has_lost_its_column(self, option: str, before: Entries, after: Entries) -> bool:
        old_column = self._keys(before.get(option, []))
        return bool(old_column) and old_column != self._keys(after.get(option, []))

    def _conflicts(self, entries: Entries) -> set[str]:
        """The options that another excludes, or leaves without effect. An entry that is not valid counts as unset."""
        values = {}
        for name, entry in entries.items():
            if entry and name in declared(Plan):
                with suppress(InputError):
                    values[name] = self.read(self.declarations[name], entry)
        return set(conflicts(Plan(**values)))


def _extended(declaration: Declaration, earlier: list[Any], new: list[Any]) -> list[Any]:
    """The new values, after the earlier ones that can stand beside them. An assay has one choice."""
    if declaration.is_by_assay:
        assays = set(map(_assay_of, new))
        earlier = [choice for choice in earlier if _assay_of(choice) not in assays]
    elif not declaration.is_repeated:
        earlier = []
    return list(dict.fromkeys([*earlier, *new]))


def _assay_of(choice: str) -> str:
    """The name in NAME=CHOICE; empty for a choice that holds for all assays."""
    return choice.rpartition("=")[0]


def overruled(stored: Plan, given: dict[str, Any]) -> Plan:
    """A stored plan, edited by the flags or keywords that are given beside it."""
    asked = Plan(**given)
    declarations = {name: declaration for name, declaration in declared(Plan).items() if not declaration.names_files}
    editor = Editor(declarations)
    entries = {name: several(getattr(stored, name)) for name in declarations if not is_default(stored, name)}
    changes = {name: several(getattr(asked, name)) for name in given if name in declarations}
    added = {name: values for name, values in changes.items() if _adds(name, asked)}
    replaced = {name: values for name, values in changes.items() if name not in added}
    edited = editor.edited(entries, replaced, added)

    # Yesterday's target must not become today's feature. A form has no `left_out`, and shows each column's role.
    for name, declaration in COLUMN_OPTIONS.items():
        if name in replaced and not declaration.is_repeated:
            former_columns = editor.columns_kept(entries, name, changes)
            edited["left_out"] = [*edited.get("left_out", []), *map(str, former_columns)]

    values = {name: declaration.default for name, declaration in declarations.items()}
    values |= {name: _plain_value(declarations[name], entry) for name, entry in edited.items()}
    values |= {name: getattr(asked, name) for name in given if name not in declarations}
    return replace(stored, **values)


def _adds(name: str, asked: Plan) -> bool:
    """Whether a flag adds to the plan's key: it gives some columns a role, or some of the plan's assays a choice."""
    declaration = declared(Plan)[name]
    if declaration.is_by_assay:
        return not asked.assay and "" not in by_assay(getattr(asked, name))
    if name == "only" and asked.only:  # it names all the features
        return False
    return name in COLUMN_OPTIONS and declaration.is_repeated
