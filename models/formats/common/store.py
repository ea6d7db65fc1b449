"""An open store of any format: what the rest of Ebbscope can ask of it, and what a format can define."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from ebbscope.models.backends.base import Backend
from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.detail import Detail
from ebbscope.models.core.edits import MARKS_TARGET, RowEdit
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.ids import Name
from ebbscope.models.core.plan import Change, Plan
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_effects import PromptsWithTexts
from ebbscope.models.core.snapshot import Curve, Snapshot, StateAtTime
from ebbscope.models.core.tags import Tags
from ebbscope.models.core.wording import counted, first_few, one_line
from ebbscope.models.local_data.data_folder import StoreDataFolder
from ebbscope.models.local_data.marks import COPY_PREFIX, Mark, Marks, mark_edit

from .checks import Checks
from .explainer import Explainer
from .interface import CellPages, Item, Label, Pages, PinEdits, Request, WholeRows
from .planner import Planner

if TYPE_CHECKING:
    from .fact_table import FactTable

FirstRows = Callable[[Snapshot], None] | None
_PLACES_SHOWN = 3


class Column(NamedTuple):
    """One of a format's own values. It can be searched and sorted by, and its name is its key in JSON."""

    title: str
    """Its heading. Saved searches can name the column by it, so it must not change after a release."""
    style: Literal["number", "count", "flag", "word"] = "word"
    in_table: bool = False
    facet: str = ""
    """If set, each distinct word becomes a view in the sidebar, under this heading."""
    value: Callable[[Any], Any] | None = None
    """Takes the value from a record's `data`. Without it, the value is the record's field of the column's name."""
    is_place: bool = False
    """See `Field.is_place`."""


class Problem(NamedTuple):
    """Something wrong with a file or a row. Problems with one message become one line for the user."""

    message: str
    """If it has `places`, "{count}" in it stands for their number, as in "Left out {count} that cannot be read"."""
    places: Sequence[object] = ()
    """The ids, line numbers or file names that have the problem."""
    noun: tuple[str, str] = ("row", "rows")


def summarise(problems: Iterable[Problem]) -> tuple[str, ...]:
    """One line for each distinct message, with its first few places."""
    places: defaultdict[tuple[str, tuple[str, str]], list[object]] = defaultdict(list)
    for problem in problems:
        places[problem.message, problem.noun] += problem.places
    lines = []
    for (message, noun), found in places.items():
        examples = first_few((one_line(str(place), 40) for place in found), _PLACES_SHOWN, ".")
        lines.append(f"{message.replace('{count}', counted(len(found), *noun))}: {examples}" if found else message)
    return tuple(lines)


class Trash:
    """The copies that Ebbscope has saved of deleted items, so that they can be listed as pruned and restored.

    The name and the shape of a copy are stored data, so a format never changes them.
    """

    def __init__(self, name: str, copies: Mapping[str, Mark]) -> None:
        assert name.startswith(COPY_PREFIX), "clearing the history finds copies by this prefix"
        self._name = name
        self.copies = copies

    def save(self, key: str, data: Any, at: int) -> RowEdit:
        """The edit that saves a copy. It belongs in the same change as the deletion."""
        return mark_edit(self._name, key, self.copies.get(key), Mark(at, data))

    def drop(self, key: str) -> RowEdit:
        """The edit that removes the copy of an item that is being restored."""
        return mark_edit(self._name, key, self.copies[key], None)


class Store(ABC):
    """An open store. Its methods do I/O and may be called from several threads; none of them writes.

    A format extends `RecordReader` or `TableReader`, which define the abstract methods.
    """

    # What a format usually sets.

    columns: Mapping[str, Column] = {}
    curve: Curve = Curve()
    planners: Mapping[str, type[Planner]] = {}
    """By the name of each of the format's actions."""
    explainer: type[Explainer] = Explainer
    explainer_of_kind: Mapping[str, type[Explainer]] = {}
    """For the kinds of item that need another one than `explainer`."""
    checks: type[Checks] = Checks

    def complete(self, snapshot: Snapshot) -> Snapshot:
        """Adds what depends on all items together, such as views, an overview or a curve with columns of its own."""
        return snapshot

    # What few formats need.

    backends: Mapping[str, Backend]
    """What the edits write to, by their `target`, in the order of the commits."""
    facts: "FactTable | None" = None
    """Its project facts, for `ebbscope facts`, if it has any."""
    agent_may_overwrite = False
    """The agent may overwrite an edit that is made while it runs. See `Plan.read_back`."""
    reads_marks = True
    """Set it to False if the items never depend on Ebbscope's marks. The store is then not read again after a pin."""
    may_be_rewritten = False
    """People and agents replace most of its items at once, so that is no sign of another store in the same place."""
    part = ""
    """Tells it from the other stores that `Format.history_of` gives the same history."""
    member_addresses: Sequence[str] = ()
    """For a comparison: the stores whose items it shows. Its `plan` also gets Ebbscope's own actions, such as a pin."""
    open_owner: Callable[[str], "Store"] | None = None
    """Opens the store at one of `Snapshot.owners`. The session sets it."""
    why_no_backup = ""
    """Set it where a copy of one SQLite file would not bring the store back."""
    pin_note = ""
    """Tells the user what the agent can still do to a pinned item, where a pin writes nothing to the store."""
    project: Path | None = None
    """The folder of the project that the items are about, if any. A check looks there for the files they name."""

    def plan_pin(self, snapshot: Snapshot, rows: Ints, at: int) -> Sequence[PinEdits]:
        """For each row that is being pinned, the edits that make the agent respect the pin."""
        return [PinEdits(self.pin_note)] * len(rows)

    def plan_unpin(self, snapshot: Snapshot, rows: Ints, at: int, kept: Sequence[Any]) -> Sequence[PinEdits]:
        """Reverses `plan_pin`. `kept` has each row's `PinEdits.kept`, or None for a pin that Ebbscope did not make."""
        return [PinEdits()] * len(rows)

    def warnings_after_undo(self, snapshot: Snapshot) -> Sequence[str]:
        """What to tell the user of the store as an undo or a redo has left it, such as that it is over a limit."""
        return ()

    def prompts_after(self, snapshot: Snapshot, plan: Plan) -> PromptsWithTexts | None:
        """What the agents would load at their next start if the plan were applied. None if it cannot matter."""
        return None

    def other_readers(self, snapshot: Snapshot, row: int) -> Iterable[Hashable]:
        """Whoever gets an item apart from the prompts. It is a copy only of an item that all of those get too."""
        return ()

    def revised(self, snapshot: Snapshot, found: Sequence[Finding]) -> Sequence[Finding]:
        """The findings of all checks, as the user is to see them."""
        return found

    def row_deletions(self, snapshot: Snapshot, prunes: Mapping[int, Change]) -> dict[int, RowEdit]:
        """By row, where a prune only marks an item: the edit that would delete it, which Activity can reverse."""
        return {}

    def remember(self) -> None:  # noqa: B027
        """Saves, in Ebbscope's own folder, what later reads need. Only a store with records there is asked."""

    # What `RecordReader` and `TableReader` define.

    @abstractmethod
    def token(self) -> Hashable:
        """A cheap value that changes whenever the agent's data does. Raises if the store is out of reach."""

    @abstractmethod
    def watched_folders(self) -> Sequence[Path]:
        """The folders in which a file event hints at a change."""

    @abstractmethod
    def load(self, now: int, progress: Progress, first_rows: FirstRows, quickly: bool) -> Snapshot:
        """Reads all items. A slow read hands an incomplete snapshot to `first_rows` early on.

        With `quickly`, it may keep what a quick check finds unchanged since the last such read, and so be in doubt.
        """

    @property
    def is_in_doubt(self) -> bool:
        """Whether a quick check may have missed a change. It does no I/O."""
        return False

    def reread(self, now: int, progress: Progress, seconds: float) -> None:  # noqa: B027
        """Reads what is in doubt, for about that long. If a change was missed, the token changes."""

    def use_disk_cache(self, data_folder: StoreDataFolder) -> None:  # noqa: B027
        """Lets the first quick load start from what `save_disk_cache` has kept there, if the format can."""

    def save_disk_cache(self) -> None:  # noqa: B027
        """Keeps what the last quick load has read, if that is worth it."""

    @abstractmethod
    def items(self, snapshot: Snapshot, rows: Ints, columns: Sequence[str] | None = None) -> Iterator[Item]:
        """The items at those rows, in that order, without those that have left the store.

        Where rows come from a database, `columns` limits what is fetched besides the id and the title.
        """

    @abstractmethod
    def labels(self, snapshot: Snapshot, rows: Ints) -> list[Label]:
        """A label for each row. An item that has left the store gets `GONE`."""

    def bodies(self, snapshot: Snapshot, rows: Ints) -> list[str]:
        """For each row, what the item says besides the text of its label."""
        return [""] * len(rows)

    @abstractmethod
    def texts(self, snapshot: Snapshot) -> Pages:
        """All that a search looks at, the item's own text first. The rows may come in any order."""

    @abstractmethod
    def contents(self, snapshot: Snapshot) -> Pages:
        """What each item itself says, without tags or evidence. Items that say nothing, such as links, are left out."""

    def texts_to_revert(self, snapshot: Snapshot) -> Pages:
        """The texts that Activity compares. A revert cuts one into the item's values, so each must keep its place."""
        return self.contents(snapshot)

    def texts_to_copy(self, snapshot: Snapshot, rows: Ints) -> dict[int, str]:
        """By row: all that an item says, for an entry in another file. A move keeps nothing else of it."""
        wanted = set(rows.tolist())
        pages = (zip(page.tolist(), texts, strict=True) for page, texts in self.contents(snapshot))
        return {row: text for page in pages for row, text in page if row in wanted}

    @abstractmethod
    def tags(self, snapshot: Snapshot) -> Pages:
        """Each item's tags, one to a line."""

    def tag_arrays(self, snapshot: Snapshot, progress: Progress) -> Tags:
        """The same as `tags`, all at once."""
        parts = []
        for rows, texts in self.tags(snapshot):
            progress.check()
            parts.append((rows, Tags.of(texts)))
        return Tags.joined(parts)

    def texts_outside_items(self) -> Iterable[tuple[str, str]]:
        """For the search for secrets: each file's name and its text as last read, with the items' lines blank."""
        return ()

    @abstractmethod
    def whole_rows(self, snapshot: Snapshot, rows: Ints, with_linked_items: bool) -> WholeRows:
        """Everything that those items' rows hold, read a page at a time. Items that have left the store are left out.

        Links that are items themselves are among the dependents only `with_linked_items`.
        """

    def cell_pages(self, snapshot: Snapshot, rows: Ints) -> CellPages:
        """Speeds up the search for secrets: the cells of those items whose own row is all that `whole_rows` has.

        Other items come with no columns, and are searched one by one.
        """
        yield rows, {}

    @abstractmethod
    def find(self, snapshot: Snapshot, prefix: str, limit: int) -> Ints:
        """Up to `limit` rows whose id starts with the prefix. An exact match is among them."""

    # The rest is the same for every format.

    def __init__(self, marks: Marks) -> None:
        self.marks = marks
        self._known_marks: dict[str, tuple[Hashable, Mapping[str, Mark]]] = {}

    def marks_named(self, name: str) -> Mapping[str, Mark]:
        """By key, the marks of one name as they are now. They are cached, since they change less than the store."""
        token, known = self.marks.token(), self._known_marks.get(name)
        if known is None or known[0] != token:
            known = self._known_marks[name] = token, dict(self.marks.each(name))
        return known[1]

    def trash(self, name: str) -> Trash:
        """The saved copies under a mark's name, as they are now."""
        return Trash(name, self.marks_named(name))

    def load_token(self) -> Hashable:
        """Changes whenever `load` might give another result."""
        return self.token(), self.marks.token() if self.reads_marks else None

    @property
    def all_backends(self) -> Mapping[str, Backend]:
        """With the marks. Unless the format places them, they come first: a copy is saved before its item goes."""
        return self.backends if MARKS_TARGET in self.backends else {MARKS_TARGET: self.marks.backend, **self.backends}

    def item_at(self, snapshot: Snapshot, row: int) -> Item:
        item = next(self.items(snapshot, np.array([row])), None)
        if item is None:
            raise EbbscopeError("This item has left the store.")
        return item

    def detail(self, snapshot: Snapshot, row: int, state: StateAtTime) -> Detail:
        item = self.item_at(snapshot, row)
        return self.explainer_of_kind.get(item.kind, self.explainer)(self, snapshot, item, state).detail()

    def prompts_at(self, snapshot: Snapshot, at: int) -> PromptsWithTexts:
        def texts(names: Sequence[Name]) -> list[str]:
            rows = snapshot.row_of_each(names)
            found = (label.title or label.text for label in self.labels(snapshot, rows[rows >= 0]))
            return [next(found) if row >= 0 else item_id for row, (_, item_id) in zip(rows, names, strict=True)]

        return PromptsWithTexts(snapshot.budget(snapshot.state_at(at)).prompts, texts)

    def plan(self, snapshot: Snapshot, request: Request, progress: Progress) -> Plan:
        return self.planners[request.action](self, snapshot, request).plan(progress)

    def finding_codes(self) -> Iterable[str]:
        return self.checks.by_code()

    def findings(self, snapshot: Snapshot, state: StateAtTime, progress: Progress) -> Iterable[Finding]:
        """The results of this format's own checks. What can be wrong with any store is looked for elsewhere."""
        return self.checks(self, snapshot, state, progress).findings()

    def close(self) -> None:
        for backend in self.all_backends.values():
            backend.close()
