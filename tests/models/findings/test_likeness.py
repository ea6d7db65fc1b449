import random

from support.keys import token
from support.memcode import Memcode

COPIES = ("duplicate", "near-duplicate")
LONG = "deploy billing from main branch only once every check has passed and one reviewer has signed off"
PAIRS = {
    "duplicate": [
        ("Run the linter", "run  the LINTER"),
        ("Größe prüfen", "GRÖSSE PRÜFEN"),
        ("先运行测试", "先运行测试"),
    ],
    "near-duplicate": [
        ("Always run the tests before a commit", "Please run tests before commit."),
        ("Before a release, update the changelog", "Update the changelog before a release"),
        ("we review each new migration together", "we reivew each new migrations together"),
        ("Never push to main", "Don’t push to main!"),
        ("le café ferme très tôt le lundi", "le cafe ferme tres tôt le lundi"),
        ("提交前运行测试。", "请提交前运行测试"),
        ("Запускай тесты перед коммитом", "Пожалуйста, запускай тесты перед коммитом."),
        (LONG, LONG.replace("has passed", "has fully passed")),
    ],
    "conflict": [
        ("Always squash commits", "Never squash commits"),
        ("Do use mocks here", "Don't use mocks here"),
        ("Use global state", "Avoid using global state"),
        ("Commit generated files", "Avoid committing generated files"),
        ("You should rebase", "You should not rebase"),
        ("Enable the cache in CI", "Disable the cache in CI"),
        ("Prefer unit tests over browser tests here", "Prefer browser tests over unit tests here"),
        ("Use tabs, not spaces", "Use spaces instead of tabs"),
        ("Ann likes tea", "Ann doesn't like tea"),
        ("Всегда используй кэш", "Никогда не используй кэш"),
        ("总是使用缓存", "不要使用缓存"),
        (f"Always {LONG}", f"Never {LONG}"),
    ],
    None: [
        ("Retry 3 times", "Retry 5 times"),
        ("Offset is -5", "Offset is 5"),
        ("Alert when load > 5", "Alert when load < 5"),
        ("Write it in C++", "Write it in C#"),
        ("Delete with git branch -d", "Delete with git branch -D"),
        ("Ask Julia about the budget today", "Ask Julian about the budget today"),
        ("the shop keeps orders in mysql now", "the shop keeps orders in mssql now"),
        ("Ann reports to Bob", "Bob reports to Ann"),
        ("build test lint deploy", "deploy build test lint"),
        ("Never deploy without tests", "Always deploy with tests"),
        ("Never disable the firewall", "Always enable the firewall"),
        ("会议在周一", "会议在周二"),
        (LONG, LONG.replace("billing", "search")),
        (LONG, LONG.replace("and one", "and Marianne one")),
        (LONG, LONG.replace("has passed", "has rarely passed")),
        (LONG, LONG.replace("has passed", "has nem passed")),
        ("", " "),
    ],
}


def test_pairs_are_copies_or_conflicts_or_different_facts(notes, check):
    pairs = [(code, pair) for code, listed in PAIRS.items() for pair in listed]
    with notes.transaction():
        ids = {frozenset(notes.atom(text, workspace_id=str(pair)) for text in pair): pair for _, pair in pairs}
    checker = check(notes)
    found = {ids[frozenset(group)]: code for code in (*COPIES, "conflict") for group in checker.found(code)}
    assert found == {pair: code for code, pair in pairs if code}
    assert len(checker.found(*COPIES, "conflict")) == len(found)


def test_the_strongest_and_the_pinned_stay_and_one_undo_brings_the_rest_back(notes, check):
    weak, strong, pinned, faint = (notes.knowledge("Use uv", age=age) for age in (5, 1, 7, 9))
    notes.knowledge("Use uv", workspace_id="other")
    notes.concept("Use uv")
    checker = check(notes)
    assert checker.found(*COPIES) == [[strong, weak, pinned, faint]]
    before = notes.state()
    assert checker.mend(*COPIES) == sorted([weak, pinned, faint])
    assert checker.found(*COPIES) == []
    checker.undo()
    assert notes.state() == before
    checker.do("pin", pinned)
    assert pinned not in checker.mend(*COPIES)


def test_no_group_grows_through_an_intermediate(notes, check):
    middle = LONG.replace("has passed", "has fully passed")
    texts = LONG, middle, middle.replace("signed", "happily signed")
    first, second, _ = (notes.knowledge(text, age=age) for age, text in enumerate(texts))
    assert check(notes).found(*COPIES) == [[first, second]]


def test_copies_are_found_among_thousands_of_sentences_of_one_pattern(notes, check):
    chance = random.Random(1)
    words = sorted({"".join(chance.choices("abcdefghiklmnoprstu", k=9)) for _ in range(1500)})
    with notes.transaction():
        ids = [notes.atom(f"{LONG} for {word}") for word in words]
        copy = notes.atom(f"{LONG} for {words[700]} lately")
    assert [set(group) for group in check(notes).found(*COPIES)] == [{ids[700], copy}]


def test_what_the_store_cannot_prune_has_no_mend(notes, check):
    for _ in range(2):
        notes.decision("Keep one database")
    assert [finding.mend for finding in check(notes).findings(*COPIES)] == [None]


def test_the_last_copy_is_not_pruned_by_a_finding_that_has_gone_stale(notes, check):
    keeper, _ = (notes.knowledge("Use uv", age=age) for age in (1, 2))
    checker = check(notes)
    findings = checker.findings(*COPIES)
    checker.do("prune", keeper)
    plan = checker.plan_mends(findings)
    assert (len(plan), "has been pruned since" in plan.warnings[0]) == (0, True)


def test_a_clean_copy_is_kept_rather_than_a_stronger_one_that_leaks(notes, check):
    leaking = notes.knowledge("Use uv", age=1, tags=f'["{token()}"]')
    notes.knowledge("Use uv", age=9)
    assert check(notes).mend("secret", *COPIES) == [leaking]


def test_opposed_titles_conflict_and_the_mend_keeps_the_newer(notes, check):
    older = notes.knowledge("Always squash commits", age=9, content="It keeps the log short.")
    newer = notes.knowledge("Never squash commits", age=1, content="Bisecting needs them.")
    checker = check(notes)
    assert checker.found("conflict") == [[newer, older]]
    assert checker.mend("conflict") == [older]


def test_a_rule_in_force_is_not_pruned_for_a_newer_opposite(tmp_path, check):
    project = Memcode(tmp_path / "shop")
    project.confirmed("always squash commits", ages=(9, 8, 7))
    project.signal("never squash commits", age=1)
    assert [finding.mend for finding in check(project).findings("conflict")] == [None]
