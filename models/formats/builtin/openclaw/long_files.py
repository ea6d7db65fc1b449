"""How OpenClaw shortens a file that is too long for its prompt. Lengths are in UTF-16 units.

It keeps the file's start and end, and puts notices between them. Their lengths below are without the numbers and the
file names in them.
"""

import re
from typing import NamedTuple

from ebbscope.models.core.prompt_budget import utf16_length

from .recall_log import collapsed

_FULL_NOTICE, _SHORT_NOTICE = 76, 15
_MIN_TEXT_BESIDE_FULL_NOTICE = 16
_CUT_NOTICE, _DIGEST_NOTICE, _OMITTED_RULES_NOTICE, _SIZES_NOTICE = 50, 30, 34, 49
"""The notices in a shortened AGENTS.md."""
_MAX_RULE_LENGTH = 240
_URGENT_RULE = re.compile(
    r"(?a:\b(?:AGENTS\.md|scoped|required|must|never|do not|before subtree|security|secret|credential)\b)"
    "|🔴|禁止|嚴禁|不得|絕不|絕對不|切勿",
    re.IGNORECASE,
)
_OTHER_RULE = re.compile(
    r"^(?:#{1,6}|[-*+]|\d+[.)]) \S"
    r"|(?a:\b(?:owner|test|validation|command|commit|push|github|pr)\b)|必須|務必|一律|紅線",
    re.IGNORECASE,
)


class Kept(NamedTuple):
    """How much of a file's start and end is kept, and what the file then takes of the prompt."""

    head: int
    tail: int
    cost: int


def _digits(*numbers: int) -> int:
    return sum(len(str(number)) for number in numbers)


def _without_split_emoji(text: str, head: int, tail: int) -> tuple[int, int]:
    """The lengths of the two parts, less the half of an emoji that a cut would leave."""
    units = text.encode("utf-16-le")
    start, end = (part.decode("utf-16-le", "ignore") for part in (units[: 2 * head], units[len(units) - 2 * tail :]))
    return utf16_length(start), utf16_length(end)


def kept_of_file(name: str, text: str, limit: int) -> Kept:
    """The notice between the two parts states their lengths, so its own length depends on them."""
    length = utf16_length(text)
    full_notice = _FULL_NOTICE + 2 * len(name)
    has_full_notice = limit - (full_notice + 2 + _digits(0, 0, length)) >= _MIN_TEXT_BESIDE_FULL_NOTICE

    def notice(head: int, tail: int) -> int:
        words = full_notice + bool(head) + bool(tail) if has_full_notice else _SHORT_NOTICE  # with its line breaks
        return words + _digits(head, tail, length)

    head = tail = 0
    for _ in range(3):
        room = max(limit - notice(head, tail), 0)
        head, tail = room * 3 // 4, room // 4
    while (head or tail) and (excess := head + tail + notice(head, tail) - limit) > 0:
        head, tail = (head, max(tail - excess, 0)) if tail else (max(head - excess, 0), 0)
    return Kept(head, tail, min(sum(_without_split_emoji(text, head, tail)) + notice(head, tail), limit))


def _rule_digest(text: str, room: int) -> tuple[int, int]:
    """The length of the digest of AGENTS.md, and how many rule lines do not fit into it."""
    rules, lead_in = [], 0
    for line in map(collapsed, text.split("\n")):
        size, start = min(utf16_length(line), _MAX_RULE_LENGTH), line[: _MAX_RULE_LENGTH - 1]
        is_urgent = bool(_URGENT_RULE.search(start))
        if not line or line.startswith(("```", "~~~")):
            lead_in = 0
        elif is_urgent or _OTHER_RULE.search(start):
            rules.append((is_urgent, lead_in + size))
            lead_in = 0
        else:
            lead_in = size + 1
    used = left_out = 0
    for _, size in sorted(rules, key=lambda rule: not rule[0]):
        if used + bool(used) + size <= room:
            used += bool(used) + size
        else:
            left_out += 1
    return used, left_out


def kept_of_agents_file(text: str, length: int, limit: int) -> Kept:
    """Each part and each of up to four notices has a line of its own. The end gives way first, and the digest last."""
    head, tail, room = int(limit * 0.45), int(limit * 0.15), int(limit * 0.35)
    while True:
        digest, left_out = _rule_digest(text, room) if room else (0, 0)
        notices = [
            _CUT_NOTICE,
            _DIGEST_NOTICE if digest else 0,
            _OMITTED_RULES_NOTICE + _digits(left_out) if left_out else 0,
            _SIZES_NOTICE + _digits(head, digest, tail, length),
        ]
        cost = sum(size + 1 for size in (*_without_split_emoji(text, head, tail), digest, *notices) if size) - 1
        if cost <= limit or not (tail or room or head > 1):
            return Kept(head, tail, min(cost, limit))
        if tail:
            tail = max(tail - cost + limit, 0)
        elif head > 1:
            head = max(head - cost + limit, 1)
        else:
            room = max(room - cost + limit, 0)
