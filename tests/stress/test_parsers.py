"""Fuzzes the parsers of rule files, session logs and shodh records."""

import uuid
from contextlib import suppress
from functools import cache
from io import BytesIO

from hypothesis import given
from hypothesis import strategies as st

from ebbscope.models.errors import EbbscopeError
from ebbscope.models.formats.memcode import editing, events, rule_files
from ebbscope.models.formats.memcode.session_logs import LogReader
from ebbscope.models.formats.shodh.memory import Memory
from ebbscope.models.formats.shodh.wire import Undecodable
from ebbscope.models.lines import lines_of
from ebbscope.models.progress import Progress
from support import damage
from support.seeded import seeded
from support.shodh import VERSIONS, Encoder, id_of, wrapped
from support.stress import sized

examples = seeded(sized(30, 1000))


def made_of(*pieces):
    odd = ("\n", "\n", "\r\n", "\r", " ", "\t", "\xa0", "\u2028", "\ufeff", "\0", "\udce9", "é", "words")
    return st.lists(st.sampled_from((*pieces, *pieces, *odd)), max_size=25).map("".join)


def as_bytes(text):
    return text.encode(errors="surrogateescape")


_HEADS = ("# ", "\n# ", "\n# Standing preference: ", "\n# Lesson: a", "\n- **strategy:** b", "\n- **weight:**")
rule_texts = made_of(*_HEADS, "2.5", "1e999", "-", " → ", "\n- **confirmed:** ", "2026-01-01T00:00:00Z").map(as_bytes)
paths = st.sampled_from(("prefs/a.md", "lessons/a.md"))


@examples
@given(rule_texts)
def test_a_title_is_that_of_the_last_line_that_has_one(content):
    lines = [events.trimmed(line) for line in content.decode(errors="surrogateescape").split("\n")]
    titles = ["", *(events.trimmed(line[2:]) for line in lines if line.startswith("# "))]
    assert rule_files.parse("prefs/a.md", content).text == titles[-1].removeprefix("Standing preference: ")


@examples
@given(paths, rule_texts)
def test_a_new_weight_is_read_back_and_leaves_the_wording(path, content):
    changed = rule_files.parse(path, rule_files.with_weight(content, 1.25))
    assert (changed.weight, changed.text) == (1.25, rule_files.parse(path, content).text)


@examples
@given(paths, rule_texts, made_of("# ", "Standing preference: ", " → ", "a", "b", "- **weight:** 9"))
def test_an_edit_is_refused_or_changes_only_the_wording(path, content, typed):
    file = rule_files.parse(path, b"# Lesson: a\n- **strategy:** b\n" + content)
    with suppress(EbbscopeError):
        parts = rule_files.parts_of(file, editing.checked(" ".join(typed.split())))
        changed = rule_files.parse(path, rule_files.with_wording(file, parts)) if file.text else file
        assert (changed.weight, changed.confirmed_at) == (file.weight, file.confirmed_at)
        assert changed.content.count(b"\n") == file.content.count(b"\n")


_MEMBERS = (
    *('"kind":"preference_signal",', '"KIND":"lesson_signal",', '"text":"a\\ud800",', '"trigger":"a","strategy":"b",'),
    *('"strength":1e999,', '"strength":-1e308,', '"ts":null,', '"ts":0,', '"text":[],', '"text":"\udce9",', "[", '"'),
    *(f'"ts":"{time}",' for time in damage.TIMES[1:7]),
)
_SOUND = b'{"kind": "preference_signal", "text": "sound"}'


@seeded(sized(20, 400))
@given(st.lists(st.lists(st.sampled_from(_MEMBERS), max_size=5), max_size=8), st.binary(max_size=20))
def test_no_line_of_a_log_hides_another(tmp_path, lines, noise):
    odd = [as_bytes("{" + "".join(members) + '"end":0}') for members in lines]
    (folder := tmp_path / "sessions" / "a").mkdir(parents=True, exist_ok=True)
    (folder / "events.jsonl").write_bytes(b"\n".join([_SOUND, *odd, noise, _SOUND]))
    signals = filter(None, (events.to_signal(*it) for it in LogReader(tmp_path).signals(0, Progress(), [])))
    assert [signal.reference()["text"].encode() for signal in signals].count(b"sound") == 2


@examples
@given(made_of("long line " * 3).map(as_bytes), st.integers(1, 20))
def test_bounded_lines_are_the_starts_of_the_lines(content, most):
    assert list(lines_of(BytesIO(content), most)) == [line[:most] for line in BytesIO(content)]


@cache
def _record(version):
    return Encoder(version, True).record(id_of(1), "words", 10**15, None)


@examples
@given(st.sampled_from(VERSIONS), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), st.binary(max_size=9))))
def test_a_spliced_shodh_record_with_a_right_checksum_is_read_or_refused(version, splices):
    is_wrapped = _record(version).startswith(b"SHO")
    data = bytearray(_record(version)[4:-4] if is_wrapped else _record(version))
    for share, length, new in splices[:3]:
        start = int(share * len(data))
        data[start : start + length] = new
    with suppress(Undecodable):
        memory = Memory.of(uuid.UUID(id_of(1)).bytes, wrapped(bytes(data)) if is_wrapped else bytes(data))
        assert isinstance(memory.content + memory.evidence_text(), str)
