"""The edits that keep memcode from demoting a pinned rule, and those that take this protection away."""

from typing import Any

from ebbscope.models.formats.common.interface import PinEdits

from . import rule_files
from .constants import CANDIDATE, CONFIRMED, LESSON, PINNED, PREFERENCE
from .draft import Draft
from .items import MemcodeItem, Orphan, Rule

_NEW_ID = "A signal with a new word gives it a new id, which memcode treats as new until you run Relink."


def _protect_lesson(draft: Draft, rule: Rule) -> dict[str, Any]:
    """memcode demotes only files with a slug, and the marker keeps it from writing a second one."""
    first, path = rule.own.files[0], rule_files.file_path(rule.cluster, rule.id, with_slug=False)
    if all(file.has_slug for file in rule.own.files):
        draft.move(first.path, path)
    draft.set_file(rule_files.marker_path(rule.id), rule_files.PERMANENT_MARKER)
    return {"ending": first.path.partition(rule.id)[2], "marker": rule.own.marker}


def _why_no_edits(item: MemcodeItem) -> str:
    if isinstance(item, Orphan):
        return "memcode never removes an orphan file."
    if not isinstance(item, Rule):
        return "A pin cannot keep memcode from replacing or removing it."
    if item.all_files and not item.own.files:
        return "Its rule file has a former id. Run Relink, which also keeps memcode from demoting it."
    if item.memcode_status == CANDIDATE:
        return "memcode never prunes a candidate, and may still promote it. If it does, Relink protects it."
    return f"It is {item.memcode_status}, so memcode leaves it alone."


def protect(draft: Draft, item: MemcodeItem) -> PinEdits:
    if not isinstance(item, Rule) or item.memcode_status != CONFIRMED:
        return PinEdits(_why_no_edits(item))
    reason = f"memcode will not demote it, whatever contradicts it. {_NEW_ID}"
    if item.family is LESSON:
        kept = _protect_lesson(draft, item)
        return PinEdits(f"Its file is named {item.id}.md, so {reason}", edits=draft.edits, kept=kept)
    draft.set_status(item.own, PINNED)
    draft.remember(item, {"status": PINNED})
    return PinEdits(reason, {"status": CONFIRMED}, {"status": PINNED}, draft.edits)


def _unprotect_lesson(draft: Draft, rule: Rule, kept: Any) -> None:
    """Covers its former ids too, or a later relink would bring the protection back."""
    slugged = rule_files.file_path(rule.cluster, rule.id).partition(rule.id)[2]
    kept = kept or {"ending": ".md" if rule.is_contested else slugged, "marker": None}
    for stored in (rule.own, *rule.former):
        if stored.is_protected:
            if not any(file.has_slug for file in stored.files):
                draft.move(stored.files[0].path, f"{LESSON.folder}/{stored.id}{kept['ending']}")
            draft.set_file(rule_files.marker_path(stored.id), kept["marker"])


def unprotect(draft: Draft, item: MemcodeItem) -> PinEdits:
    if not isinstance(item, Rule):
        return PinEdits()
    draft.drop_former_pins(item)
    if item.family is LESSON:
        _unprotect_lesson(draft, item, item.pin.data if item.pin else None)
    else:
        for stored in (item.own, *item.former):
            draft.unpin(stored)
    if not item.is_protected:
        return PinEdits(edits=draft.edits)
    reason = "memcode can demote it again."
    gets_slug = any("-" in edit.path for edit in draft.file_edits if edit.new is not None)
    if item.is_contested and (item.family is PREFERENCE or gets_slug):
        reason = f"memcode will demote it at its next start, for its {item.counted_contradictions}."
    states = ({"status": PINNED}, {"status": CONFIRMED}) if item.family is PREFERENCE else ({}, {})
    return PinEdits(reason, *states, draft.edits)
