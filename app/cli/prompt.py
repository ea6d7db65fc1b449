"""`ebbscope prompt`: what each agent loads at its next start, and what it will never see."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from itertools import groupby

from ebbscope.app.export.records import Record, head_record
from ebbscope.app.services.session import Session
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.progress import Progress
from ebbscope.models.core.prompt_budget import LOADED, NEVER_SEEN, Prompt, PromptEntry, PromptFile, Size
from ebbscope.models.core.prompt_effects import PromptsWithTexts
from ebbscope.models.core.prompt_wording import (
    PromptLine,
    cost_text,
    counts_text,
    file_state,
    fullest_size,
    headline,
    prompt_lines,
    size_text,
    sizes_text,
)
from ebbscope.models.core.secrets import note_id
from ebbscope.models.core.wording import one_line

from .command import add_time, on_store
from .store_access import read_with_warnings, time_of
from .terminal import print_json, say, say_fitted, shown_id

_MAX_LISTED = 10
_BAR_WIDTH = 20


def _entry_records(entries: Sequence[PromptEntry], found: PromptsWithTexts) -> list[Record]:
    return [
        {"id": note_id(entry.id), "kind": entry.kind, "text": entry.text, "size": entry.size, "line": entry.line}
        | {"load": entry.load, "change": entry.change or None, "caption": entry.note}
        for entry in found.with_texts(entries)
    ]


def _file_record(file: PromptFile, found: PromptsWithTexts) -> Record:
    return {
        "name": file.name,
        "path": file.path and str(file.path),
        "load": file.load,
        "sizes": [size._asdict() for size in file.sizes],
        "lost_lines": file.lost_lines,
        "note": file.note,
        "items": _entry_records(file.entries, found),
    }


def _prompt_record(prompt: Prompt, found: PromptsWithTexts) -> Record:
    return {
        "agent": prompt.agent,
        "loaded": prompt.count(*LOADED),
        "never_seen": prompt.count(*NEVER_SEEN),
        "total": prompt.total and prompt.total._asdict(),
        "note": prompt.note,
        "files": [_file_record(file, found) for file in prompt.files],
    }


def _bar(size: Size | None) -> str:
    """As in [#####.....] within the limit, and [########|!!] beyond it."""
    if size is None or size.share is None:
        return ""
    if size.share <= 1:
        return f"[{'#' * round(size.share * _BAR_WIDTH):.<{_BAR_WIDTH}}] "
    return f"[{'#' * min(round(_BAR_WIDTH / size.share), _BAR_WIDTH - 2) + '|':!<{_BAR_WIDTH}}] "


def _print_heading(file: PromptFile) -> None:
    state = f" ({file_state(file)})" if file_state(file) else ""
    bar = _bar(fullest_size(file)) if file.load in ("loaded", "cut") else ""
    say(f"  {one_line(file.name)}{state}  {bar}{sizes_text(file)}")
    if file.note and file.load != "loaded":
        say(f"    {one_line(file.note, 600)}")


def _print_entries(lines: Sequence[PromptLine], found: PromptsWithTexts, lists_all: bool) -> None:
    """The entries have one mark. Those that are cut, enter or leave are always listed in full."""
    entries = [line.entry for line in lines if line.entry]
    shown = entries if lists_all or entries[0].load == "cut" or entries[0].change else entries[:_MAX_LISTED]
    for entry in found.with_texts(shown):
        place = f"line {entry.line}, " if entry.line else ""
        about = f"{shown_id(entry.id)}  {place}{cost_text(lines[0].file, entry)}"
        say_fitted(f"    {entry.mark:<9}  {about}  {one_line(entry.text)}")
        if entry.note and (entry.change or entry.load == "off"):
            say(f"{'':<15}{one_line(entry.note)}")
    if len(shown) < len(entries):
        say(f"    … and {len(entries) - len(shown):,} more, which --all lists.")


def _print_prompt(prompt: Prompt, found: PromptsWithTexts, lists_all: bool) -> None:
    total = f"  {_bar(prompt.total)}{size_text(prompt.total)}" if prompt.total else ""
    say(f"{prompt.agent}: {counts_text(prompt)}{total}")
    if prompt.note:
        say(f"  {one_line(prompt.note, 600)}")
    for mark, lines in groupby(prompt_lines(prompt), lambda line: line.entry and line.entry.mark):
        if mark:
            _print_entries(list(lines), found, lists_all)
            continue
        for line in lines:
            if line.divider:
                say(f"    ---- {line.divider} ----")
            else:
                _print_heading(line.file)
    say()


def show_prompt(session: Session, arguments: Namespace, progress: Progress) -> None:
    if not session.format.has_prompt:
        raise EbbscopeError(f"A store of the format {session.format.name} does not decide what goes into a prompt.")
    at = time_of(arguments)
    snapshot = read_with_warnings(session, at, progress)
    found = session.store.prompts_at(snapshot, at)
    if not arguments.json:
        for prompt in found.prompts:
            _print_prompt(prompt, found, arguments.all)
        say(headline(found.prompts))
        return
    record = head_record(session, snapshot, at)
    record |= {"summary": headline(found.prompts), "agents": (_prompt_record(each, found) for each in found.prompts)}
    for prompt in found.prompts:
        record |= {key: iter(_entry_records(entries, found)) for key, entries in prompt.json_lists.items()}
    print_json(record)


def _declare(parser: ArgumentParser) -> None:
    add_time(parser)
    parser.add_argument(
        "--all", action="store_true", help="list every item; without it, only what is cut is listed in full"
    )


COMMANDS = {"prompt": on_store(show_prompt, _declare)}
