"""What an undo or redo of only some items of a step needs: which items belong together, and where records return."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from ebbscope.models.core.edits import Edit, FileEdit, JsonEdit, RecordEdit, RowEdit
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.plan import MERGED_INTO, Change
from ebbscope.models.core.record_lines import Lines
from ebbscope.models.core.wording import one_line


def _file_of(edit: RecordEdit | FileEdit | JsonEdit) -> Hashable:
    return edit.target, edit.root, edit.path


def _starts_section(edit: RecordEdit) -> bool:
    return not edit.old and (not edit.keeps_file or edit.new.lstrip().startswith(b"#"))


def _touched(change: Change) -> tuple[list[Hashable], list[Hashable]]:
    """What a change writes, and what it relies on an earlier change of its step to have written."""
    written: list[Hashable] = [("item", change.id)]
    relied_on: list[Hashable] = [("item", change.after[MERGED_INTO])] if MERGED_INTO in change.after else []
    for edit in change.edits:
        own: list[Hashable] = []
        if isinstance(edit, RowEdit):
            own = [(edit.target, edit.table, *edit.key.values())]
        elif isinstance(edit, FileEdit):
            own = [_file_of(edit)]
        elif isinstance(edit, RecordEdit):
            # Equal records are told apart only by their number, so they go and return in order.
            own = [(_file_of(edit), text.strip()) for text in (edit.old, edit.new) if text.strip()]
            if _starts_section(edit):
                written.append(("section", _file_of(edit)))
            elif not edit.old:
                relied_on.append(("section", _file_of(edit)))
        written += own
        relied_on += own
    return written, relied_on


def _dependencies(changes: Iterable[Change]) -> Iterator[tuple[int, int]]:
    """The position of each change that builds on an earlier one, with the position of that one."""
    last_writer: dict[Hashable, int] = {}
    for position, change in enumerate(changes):
        written, relied_on = _touched(change)
        yield from ((position, last_writer[place]) for place in relied_on if place in last_writer)
        last_writer |= dict.fromkeys(written, position)


def broken_dependency(changes: Iterable[Change], wanted: Sequence[int], chosen: Set[int]) -> tuple[int, int] | None:
    """Finds a change that would be in effect without the one that it builds on. `wanted` has a flag for each."""
    pairs = _dependencies(changes)
    return next(
        (pair for pair in pairs if wanted[pair[0]] and not wanted[pair[1]] and not chosen.isdisjoint(pair)), None
    )


def apart_error(chosen: Change, other: Change) -> EbbscopeError:
    names = [f"“{one_line(change.text or change.id, 60)}” ({one_line(change.id, 40)})" for change in (chosen, other)]
    return EbbscopeError(f"The change to {names[0]} belongs with that to {names[1]}. Choose both. Nothing was changed.")


class _Removal(NamedTuple):
    position: int
    edit: RecordEdit


def _adjacent_removals(changes: Iterable[Change]) -> Iterator[list[_Removal]]:
    """The removed records that stood next to each other, in the order of their file."""
    gaps: defaultdict[Hashable, dict[int, list[_Removal]]] = defaultdict(dict)
    for position, change in enumerate(changes):
        for edit in change.edits:
            if isinstance(edit, RecordEdit):
                old, new = (len(Lines(text, edit.separator).lines) for text in (edit.old, edit.new))
                at_line, run = gaps[_file_of(edit)], []
                if old and not new:
                    run = [*at_line.pop(edit.line, ()), _Removal(position, edit), *at_line.pop(edit.line + old, ())]
                moved = {line + (new - old if line > edit.line else 0): found for line, found in at_line.items()}
                gaps[_file_of(edit)] = moved | ({edit.line: run} if run else {})
    return (run for at_line in gaps.values() for run in at_line.values() if len(run) > 1)


class ReturnPlaces:
    """Finds where a removed record belongs when only some items of its step are undone.

    Its edit does not know the neighbours that the step had removed before it, which may be back by now.
    """

    def __init__(self, changes: Iterable[Change], in_effect: Sequence[int], chosen: Set[int] | None) -> None:
        self._above: dict[tuple[int, int], list[Sequence[int]]] = {}
        for run in _adjacent_removals(changes):
            for place, (position, edit) in enumerate(run):
                # An undo goes backwards, so the later changes that it covers are back before this one.
                back = [
                    other.edit
                    for other in run[:place]
                    if not in_effect[other.position]
                    or (other.position > position and (chosen is None or other.position in chosen))
                ]
                self._above[position, edit.old_digest] = [*_as_neighbours(back[-1:]), *run[0].edit.above]

    def adapted(self, changes: Mapping[int, Change], first_position: int) -> dict[int, Change]:
        def adapted_edit(position: int, edit: Edit) -> Edit:
            if isinstance(edit, RecordEdit) and (above := self._above.get((position, edit.old_digest))):
                return edit._replace(above=above)
            return edit

        return {
            place: change._replace(edits=[adapted_edit(first_position + place, edit) for edit in change.edits])
            for place, change in changes.items()
        }


def _as_neighbours(edits: Sequence[RecordEdit]) -> Iterator[tuple[int, bool]]:
    for edit in edits:
        record = Lines(edit.old, edit.separator)
        yield from reversed(
            [(key, bool(record.text_of(line))) for key, line in zip(record.keys, record.lines, strict=True)]
        )
