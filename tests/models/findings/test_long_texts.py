"""A very long text is compared as a whole, so no fix rests on a part of it."""

import random

import pytest

from ebbscope.app.services.fixes import check_runner_of
from ebbscope.models.core.progress import Progress
from ebbscope.models.findings import corpus
from ebbscope.models.findings.words import MAX_CHARACTERS, LengthLimits, Vocabulary
from support.keys import token

ALIKE = ("duplicate", "near-duplicate", "possible-duplicate", "conflict", "value-conflict", "one-word-apart", "flood")


def log(seed=0):
    return random.Random(seed).randbytes(MAX_CHARACTERS // 2).hex(" ", 4)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("{0} and {0}", "{0}\n and  {0} ", ["duplicate"]),
        ("{0} at 10 Mb {0}", "{0} at 10 MB {0}", ["possible-duplicate"]),
        ("{0} port 80 {0}", "{0} port 81 {0}", []),
        ("{0} and it worked", "{0} and it failed", []),
        ("{0}", "{0} and more", []),
    ],
)
@pytest.mark.parametrize("kind", ["knowledge", "atom"])
def test_only_texts_that_are_the_same_throughout_are_copies(notes, check, kind, one, other, expected):
    for age, text in enumerate((one, other)):
        getattr(notes, kind)(content=text.format(log()), age=age)
    checker = check(notes)
    assert [finding.code for finding in checker.findings(*ALIKE)] == expected
    assert len(checker.plan_fixes(checker.findings(*ALIKE))) == expected.count("duplicate")


def test_different_logs_under_one_title_are_no_flood(notes, check):
    for seed in range(10):
        notes.knowledge("The nightly log", content=log(seed))
    assert check(notes).findings(*ALIKE) == []


def test_the_first_line_and_the_end_of_a_long_text_are_still_checked(notes, check):
    old = notes.knowledge("Always squash commits", content=f"{log()}. It is due tomorrow. {token()}", age=9)
    new = notes.knowledge("Never squash commits")
    checker = check(notes)
    assert [checker.found(code) for code in ("conflict", "stale-date", "secret")] == [[[new, old]], [[old]], [[old]]]


def test_the_words_of_a_long_text_are_not_kept():
    vocabulary = Vocabulary(LengthLimits())
    assert vocabulary.encode(log(1)) != vocabulary.encode(log(2))
    assert len(vocabulary.words) == 3 and not vocabulary


def letters(seed):
    return log(seed).translate(str.maketrans("0123456789", "ghijklmnop"))


@pytest.mark.parametrize(
    ("filler", "length", "limits", "finds_typo"),
    [
        (log, 9, "", True),
        (log, 3000, "16,000 characters, and logs of more than 500,", True),
        (letters, 3000, "2,000 characters, and logs of more than 500,", True),
        (letters, 1900, "500 characters were", False),
    ],
)
def test_too_many_different_words_make_more_texts_count_as_a_whole(
    notes, check, monkeypatch, filler, length, limits, finds_typo
):
    monkeypatch.setattr(corpus, "_MAX_NEW_WORDS", 700)
    prose = "Keep the harbour map beside the voucher queue when a refund waits. " * 10
    first = notes.knowledge("A copy", content=filler(0)[:length], age=2)
    for seed in range(1, 6):
        notes.knowledge(letters(seed)[:8], content=filler(seed)[:length])
    last = notes.knowledge("A copy", content=filler(0)[:length].replace(" ", "  ", 1), age=1)
    typos = [notes.knowledge("Prose", content=prose + word) for word in ("schedule", "schedlue")]
    checker = check(notes)
    assert list(map(set, checker.found("duplicate"))) == [{first, last}]
    assert list(map(set, checker.found("possible-duplicate"))) == ([set(typos)] if finds_typo else [])
    warnings = check_runner_of(checker.session).run(checker.checked, checker.at, Progress()).warnings
    assert [limits in warning for warning in warnings] == ([True] if limits else [])


def test_texts_are_compared_across_chunks(notes, check, monkeypatch):
    monkeypatch.setattr(corpus, "_WORDS_IN_A_CHUNK", 3)
    ids = [notes.knowledge(text) for text in ("Always squash commits", "Tea", "Milk", "Never squash commits")]
    assert list(map(set, check(notes).found("conflict"))) == [{ids[0], ids[3]}]
