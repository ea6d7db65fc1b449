import json

from ebbscope.models.core.json_values import text_at
from ebbscope.models.formats.common import transcripts
from ebbscope.models.formats.common.transcripts import read_transcript


def test_bad_overlong_and_torn_lines_are_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_LINE_BYTES", 100)
    lines = ['\ufeff{"a": "one\u2028line"}\r', "[1]", "", json.dumps({"a": "x" * 200}), '{"a": 2}', '{"a": "to']
    (path := tmp_path / "session.jsonl").write_bytes("\n".join(lines).encode())
    assert list(read_transcript(path)) == [{"a": "one\u2028line"}, {"a": 2}]
    assert len(list(read_transcript(path, max_lines=4))) == 1
    assert list(read_transcript(tmp_path / "gone.jsonl")) == list(read_transcript(tmp_path)) == []


def test_a_word_is_found_however_json_spells_it(tmp_path):
    said = {"text": 'C:\\café "x"'}
    lines = [json.dumps(said), json.dumps({"text": "other"}), json.dumps(said, ensure_ascii=False)]
    (path := tmp_path / "session.jsonl").write_bytes("\n".join(lines).encode())
    assert list(read_transcript(path, [said["text"]])) == [said, said]


def test_text_is_taken_from_a_string_or_from_parts():
    assert text_at({"message": {"content": "Hello"}}, "message", "content") == "Hello"
    assert text_at({"content": [{"text": "a"}, {"image": 1}, 7, {"text": "b"}]}, "content") == "a\nb"
    assert text_at({"message": []}, "message", "content") == ""
