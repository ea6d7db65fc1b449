"""What keeps Hermes from loading its memory, or from adding to it."""

from collections.abc import Iterator

import numpy as np

from ebbscope.models.core.arrays import Ints
from ebbscope.models.core.finding import Finding, Fix
from ebbscope.models.core.plan import Intent
from ebbscope.models.core.wording import counted, date, one_line
from ebbscope.models.formats.common.checks import Checks, check

from .contents import HermesEntry
from .memory_file import MemoryFile

_FULL_FROM = 0.95
"""From this share of its cap, a file has no room for a typical entry."""


class HermesChecks(Checks):
    """Each finding is about one file, or one entry."""

    def _first_key(self, memory: MemoryFile) -> Ints:
        return self.snapshot.keys[self.snapshot.kind.matching(memory.target.name) & ~self.snapshot.pruned][:1]

    @check("store-full")
    def store_full(self) -> Iterator[Finding]:
        for memory in self.snapshot.extra.files:
            why = "Hermes rejects an entry that does not fit, so it learns nothing new. Prune or shorten some entries."
            write = self.snapshot.extra.rejected.get(memory.target.name)
            if write and write.action == "add" and not memory.has_room_for(write.text):
                why += f" On {date(write.at)} it had no room for “{one_line(write.text, 120)}”."
            elif memory.size < _FULL_FROM * memory.cap:
                continue
            if memory.is_enabled:
                title = f"{memory.file.name} is full, with {memory.size:,} of {memory.cap:,} characters"
                yield Finding("", title, why, subject=memory.target.name)

    @check("blocked-entry")
    def blocked_entry(self) -> Iterator[Finding]:
        for row, record in enumerate(self.snapshot.stored):
            if isinstance(record.data, HermesEntry) and (why := record.data.memory.blocked.get(record.text)):
                keys, memory = self.snapshot.keys[np.array([row])], record.data.memory
                if memory.has_byte_order_mark and record.text == memory.entries[0].text:
                    fix = Fix("Remove the byte order mark", (Intent("repair", keys),))
                    yield Finding("", "An entry is kept out of the prompt", why, keys, fix=fix)
                else:
                    yield Finding("", "An entry is kept out of the prompt", f"{why} Edit it, or prune it.", keys)

    @check("unreadable-file")
    def unreadable_file(self) -> Iterator[Finding]:
        for memory in self.snapshot.extra.files:
            if not memory.file.is_utf8:
                why = "Hermes then starts without any memory. Save the file as UTF-8."
                yield Finding("", f"{memory.file.name} is not UTF-8", why, severity="danger", subject=memory.file.name)

    @check("uneditable-file")
    def uneditable_file(self) -> Iterator[Finding]:
        for memory in self.snapshot.extra.files:
            name, keys = memory.file.name, self._first_key(memory)
            title = f"Hermes cannot replace or remove entries in {name}"
            fix = Fix(f"Repair {name}", (Intent("repair", keys),)) if memory.file.is_utf8 and len(keys) else None
            if memory.has_stray_spacing:
                why = "It has white space beside a §, or a § with no entry, so Hermes takes it for edited by hand."
                yield Finding("", title, why, keys, fix=fix, subject=name)
            elif memory.has_bare_returns:
                why = "Its lines end in a carriage return alone."
                yield Finding("", f"Ebbscope cannot change entries in {name}", why, keys, "info", fix, name)
            if long := sum(len(text) > memory.cap for text in memory.loaded_texts):
                why = f"It has {counted(long, 'entry', 'entries')} of more than {memory.cap:,} characters, its cap."
                yield Finding("", title, why, subject=f"{name} long", why_no_fix="Shorten or prune such an entry.")
