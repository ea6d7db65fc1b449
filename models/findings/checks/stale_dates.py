"""Items with a relative date, such as "tomorrow", that has passed since they were written."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from ebbscope.models.core.finding import Finding
from ebbscope.models.core.instants import DAY, NO_TIME
from ebbscope.models.findings.context import Check, CheckContext, and_other_items, sentences
from ebbscope.models.findings.words import lexicon

CODE = "stale-date"
_QUOTED_OR_CODE = re.compile(r"```.*?```|`[^`\n]*`|\"[^\"\n]{1,30}\"|“[^”\n]{1,30}”|(?<!\w)'[^'\n]{1,30}'", re.DOTALL)
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。\uff01\uff1f]")
_ABSOLUTE_DATE = re.compile(r"(?<!\d)20\d\d(?:[-/年]|\b)")
_WHY = (
    "The agent reads such a date as if it were written now. Edit each item to name the day, or prune it if it no "
    "longer matters."
)
_ONLY_ALONE = "Only you can tell whether an item still matters after its date."


def _any_of(words: list[str]) -> re.Pattern[str]:
    """Finds whole words that are no part of a name or of code. Chinese has no spaces to tell words apart by."""
    spaced = "|".join(sorted((word for word in words if word.isascii()), key=len, reverse=True))
    unspaced = "|".join(word for word in words if not word.isascii())
    return re.compile(rf"(?<![\w./-])(?:{spaced})(?![\w(/-]|\.\w|['’]s date)|{unspaced}")


@cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return _any_of(list(lexicon().relative_dates)), _any_of(list(lexicon().habits))


@cache
def _hints(is_ascii: bool) -> set[str]:
    """Looking for a few words first is many times quicker than the pattern."""
    dates = [words for words in lexicon().relative_dates if words.isascii() or not is_ascii]
    return {
        words.split()[0] + " " if words.startswith(("this", "last", "next")) else words.split()[-1] for words in dates
    }


def _may_have_date(text: str) -> bool:
    lowered = text.lower()
    return any(map(lowered.__contains__, _hints(text.isascii()))) and bool(_patterns()[0].search(lowered))


def _relative_dates(text: str) -> Iterator[str]:
    """Leaves out a sentence that also names the day, or that states a standing rule."""
    dates, habits = _patterns()
    for sentence in _SENTENCE_END.split(_QUOTED_OR_CODE.sub(" ", text.lower())):
        if not habits.search(sentence) and not _ABSOLUTE_DATE.search(sentence):
            yield from dates.findall(sentence)


def _dates_in_lines(text: str) -> str:
    return "\n".join(dict.fromkeys(_relative_dates(text)))


def _find(context: CheckContext) -> Iterator[Finding]:
    created, days = context.snapshot.created, lexicon().relative_dates
    by_date: dict[str, list[int]] = defaultdict(list)
    for row, dates in context.screened(CHECK).items():
        if context.in_use[row] and created[row] != NO_TIME:
            passed = (words for words in dates.splitlines() if created[row] + days[words] * DAY < context.at)
            if words := next(passed, ""):
                by_date[words].append(row)
    quotes = context.quotes(np.array([found[0] for found in by_date.values()], np.int64))
    for words, found in by_date.items():
        rows = np.array(found)
        fix, why_no_fix = context.prune_to_confirm(rows, _ONLY_ALONE)
        title = f"“{words.capitalize()}” has passed in {quotes[found[0]]}{and_other_items(rows)}"
        yield Finding(
            CODE, title, sentences(_WHY, why_no_fix), context.snapshot.keys[rows], "info", fix, words, why_no_fix
        )


CHECK = Check({CODE: "Dates that have passed"}, _find, _may_have_date, _dates_in_lines)
