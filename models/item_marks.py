"""Marks that any item of any store can have, such as a pin."""

from .edits import RowEdit, dump_exactly, load_exactly
from .marks import Mark, Marks, mark_edit

Name = tuple[str, str]
"""An item's kind and id."""


def marked_items(marks: Marks, mark: str) -> dict[Name, Mark]:
    return {tuple(load_exactly(name)): found for name, found in marks.each(mark)}


def item_mark_edit(mark: str, name: Name, old: Mark | None, new: Mark | None) -> RowEdit:
    return mark_edit(mark, dump_exactly(name), old, new)
