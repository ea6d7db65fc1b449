"""Finds, from the old text of an item, what each of the stored values that make up its text used to be."""

import re
from collections.abc import Sequence


def _cut(values: Sequence[str], gaps: Sequence[str], old_text: str) -> Sequence[str]:
    """Cuts the old text at the gaps, which now stand before, between and after the values. Empty if that is unsure."""

    def cut(patterns: Sequence[str]) -> Sequence[str]:
        parts = (f"({pattern}){re.escape(gap)}" for pattern, gap in zip(patterns, gaps[1:], strict=True))
        found = re.fullmatch(re.escape(gaps[0]) + "".join(parts), old_text, re.DOTALL)
        return found.groups() if found else ()

    earliest = cut([".*?"] * len(values))
    # A value that holds the gap after it, as one of several paragraphs does, may have held it before too.
    may_hold_gap = any(gap in value for value, gap in zip(values, gaps[1:-1], strict=False))
    if not may_hold_gap or earliest == cut([".*"] * len(values)):
        return earliest
    same = list(map(re.escape, values))
    with_one_changed = [found for at in range(len(same)) if (found := cut([*same[:at], ".*", *same[at + 1 :]]))]
    return with_one_changed[0] if len(with_one_changed) == 1 else ()


def old_values(values: Sequence[str], text: str, old_text: str) -> dict[str, str]:
    """An item's text is made of values, such as a title and a body. Returns what each of those that differ was.

    It is empty if the two texts also differ outside the values, or in only one of two values that are now equal, or
    if nothing tells where one old value ended.
    """
    gaps, inner = [text], list[tuple[str, str]]()
    for value in sorted({value for value in values if value.strip()}, key=len, reverse=True):
        shown = value if value in text else value.strip()
        if places := [place for place, gap in enumerate(gaps) if shown in gap]:
            gaps[places[-1] : places[-1] + 1] = gaps[places[-1]].rsplit(shown, 1)
            inner.insert(places[-1], (value, shown))
    found = _cut([shown for _, shown in inner], gaps, old_text)
    pairs = zip(inner, found, strict=True) if found else ()
    changed = {value: value.replace(shown, old) for (value, shown), old in pairs if old != shown}
    is_ambiguous = any(values.count(value) > 1 and any(value.strip() in gap for gap in gaps) for value in changed)
    return {} if is_ambiguous else changed
