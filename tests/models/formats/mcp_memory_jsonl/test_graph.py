import json
import random
from types import SimpleNamespace

import numpy as np
import pytest

from ebbscope.models.core.errors import Conflict, EbbscopeError
from ebbscope.models.formats.builtin.mcp_memory_jsonl import FORMAT
from support.environment import empty_computer
from support.mcp_memory import entity, read_graph, relation, write_graph
from support.platforms import IS_WINDOWS
from support.processes import run
from support.times import whole_second_now


@pytest.fixture
def path(tmp_path):
    write_graph(path := tmp_path / "memory.jsonl", entity("Dana", "a", "b", "c"), relation("Dana", "Ravi"))
    return path


@pytest.fixture
def app(path, drive, no_pauses):
    return drive(SimpleNamespace(path=path, now=whole_second_now()))


def ids(app, *texts):
    return [item["id"] for item in app.listed() if item["text"] in texts]


def live(app):
    return sorted((item["entity"], item["text"]) for item in app.listed() if item["status"] != "pruned")


def findings(capsys, path):
    return run(capsys, "check", path, "--all", "--json").json["findings"]


def as_typed(chance):
    """A file with repeats, unknown keys and lines, and JSON that is spelled in several ways."""
    texts = ["a", "é\u2028", 'say "]",', "two\nlines", "b"]
    lines = [entity(name, *chance.choices(texts, k=chance.randrange(5))) | {"x": 1.50} for name in "ABAC"]
    lines += [relation(*chance.choices("ABC", k=2)) for _ in range(3)]
    spelled = [json.dumps(line, ensure_ascii=chance.random() < 0.5, separators=(" , ", ": ")) for line in lines]
    spelled += chance.sample(["", '{"type":"other"}', "{broken"], chance.randrange(3))
    chance.shuffle(spelled)
    line_end = chance.choice(["\n", "\r\n"])
    return (chance.choice(["", "\ufeff"]) + line_end.join(spelled) + chance.choice(["", line_end])).encode()


@pytest.mark.parametrize("seed", range(25))
def test_any_ticked_part_of_a_prune_is_made_and_undone_to_the_byte(path, app, seed):
    chance = random.Random(seed)
    path.write_bytes(before := as_typed(chance))
    items, plan = app.items(), app.plan("prune", *app.items())
    plan = plan.only(np.array([number == 0 or chance.random() < seed / 20 for number in range(len(plan))]))
    app.apply(plan)
    left = {item_id for item_id, item in app.items().items() if item["status"] != "pruned"}
    assert left & set(items) == set(items) - {change.id for change in plan}
    after = path.read_bytes()
    for move, expected in ((app.undo, before), (app.redo, after), (app.undo, before)):
        assert not move().skipped and path.read_bytes() == expected


@pytest.mark.parametrize("seed", range(10))
def test_an_edit_is_undone_to_the_byte(path, app, seed):
    path.write_bytes(before := as_typed(random.Random(seed)))
    item = next(item for item in app.listed() if item["kind"] == "observation")
    app.do("edit", item["id"], text='Now "日本語"')
    assert app.items()[item["id"]]["text"] == 'Now "日本語"' and (item["entity"], item["text"]) not in live(app)
    app.undo()
    assert path.read_bytes() == before


def test_only_the_observation_and_its_comma_go(path, app):
    path.write_bytes(b'{ "observations": ["\\u0061", "b",  "c"], "name": "D", "type": "entity", "n": 1.0 }\r\n')
    app.do("prune", *ids(app, "b"))
    assert path.read_bytes() == b'{ "observations": ["\\u0061",  "c"], "name": "D", "type": "entity", "n": 1.0 }\r\n'


def test_undo_and_restore_go_by_content_after_the_server_has_rewritten_the_file(path, app):
    path.write_text("\n".join(map(json.dumps, [relation("Dana", "Ravi"), entity("Dana", "a", "b", "c")])))
    pruned = ids(app, "b", "c", "Dana knows Ravi")
    for bring_back in (app.undo, lambda: app.do("restore", *pruned)):
        app.do("prune", *pruned)
        write_graph(path, entity("Ravi", "b"), entity("Dana", "first", "a", "new"))
        assert bring_back().count == 3
        assert [line.get("observations") for line in read_graph(path) if line["type"] == "entity"] == [
            ["b"],
            ["first", "a", "b", "c", "new"],
        ]
        assert relation("Dana", "Ravi") in read_graph(path)


def test_undo_does_not_bring_back_an_entity_that_the_agent_has_deleted(path, app):
    app.do("prune", *(pruned := ids(app, "a")))
    write_graph(path, entity("Ravi", "x"))
    assert "has been removed" in app.undo().skipped[0].reason and read_graph(path) == [entity("Ravi", "x")]
    assert "no longer in the file" in app.plan("restore", *pruned).skipped[0].reason


def test_an_empty_entity_takes_its_relations_unless_they_are_pinned(path, app):
    write_graph(path, *(lines := [entity("Sale"), relation("Sale", "A"), relation("B", "Sale"), relation("A", "B")]))
    app.do("pin", *ids(app, "B knows Sale"))
    app.do("prune", *(sale := ids(app, "Sale")))
    assert read_graph(path) == lines[2:]
    app.do("restore", *sale)
    assert read_graph(path) == lines


def test_an_entity_that_has_gained_an_observation_since_the_preview_stays(path, app):
    write_graph(path, entity("Sale"))
    plan = app.plan("prune", *ids(app, "Sale"))
    write_graph(path, entity("Sale", "Starts in May"))
    with pytest.raises(Conflict):
        app.apply(plan)
    assert live(app) == [("Sale", "Starts in May")]


def test_a_pin_follows_a_rewording_and_never_passes_to_another_entity(path, app):
    write_graph(path, entity("Dana", "Prefers email to calls"), entity("Ravi", "Prefers email to calls"))
    app.do("pin", app.listed()[0]["id"])
    write_graph(path, entity("Ravi", "Prefers email to calls"), entity("Dana", "Prefers short email to calls"))
    assert app.search("is:pinned") == ids(app, "Prefers short email to calls")


def test_an_observation_is_shown_with_its_entity(path, app, capsys):
    assert "Dana: b" in run(capsys, "list", path).out
    assert "about Dana" in run(capsys, "prune", path, *ids(app, "b")).out


def test_an_edit_to_another_observation_of_the_entity_is_refused(app):
    with pytest.raises(EbbscopeError, match="already"):
        app.plan("edit", *ids(app, "a"), text="b")


def test_bad_lines_are_reported_and_hide_nothing(path, app, capsys):
    bad = b'\n{"torn\n{"type":"entity","name":"Bare","entityType":"x"}\n{"type":"relation","from":1}\n7\n{"a":NaN}'
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes() + bad)
    assert len(app.listed()) == 5 and "lines 1, 3, 7" in app.problems()
    faults = [found["message"] for found in findings(capsys, path) if found["code"] == "unreadable-line"]
    assert sorted(message.split()[1] for message in faults) == ["1", "3", "4", "5", "7"]


@pytest.mark.parametrize(("indent", "cause"), [(None, "the server ignores"), (2, "the server cannot read")])
def test_a_file_that_is_one_json_list_opens_with_the_cause(path, capsys, indent, cause):
    path.write_text(json.dumps(read_graph(path), indent=indent))
    assert cause in run(capsys, "list", path).err


@pytest.mark.parametrize("name", ["memory.jsonl", "graph.txt"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_file_saved_as_utf16_opens_with_the_cause(path, capsys, name, encoding):
    (saved := path.with_name(name)).write_bytes(("\ufeff" + path.read_text()).encode(encoding))
    assert "saved as UTF-16" in run(capsys, "list", saved).err


@pytest.mark.parametrize("name", ["graph", "notes.txt", "memory.json"])
def test_the_name_is_free(path, capsys, name):
    assert run(capsys, "list", path.rename(path.with_name(name)), "--json").json["format"] == FORMAT.name


def test_a_file_that_a_prune_has_emptied_can_be_filled_again(path, capsys):
    write_graph(path, relation("A", "B"))
    (item,) = run(capsys, "list", path, "--json").json["items"]
    assert run(capsys, "prune", path, item["id"], "--apply").status == 0 and path.read_bytes() == b""
    assert run(capsys, "undo", path).status == 0 and read_graph(path) == [relation("A", "B")]


@pytest.mark.parametrize(("name", "others"), [("memory", []), ("memory.jsonl", [{"type": "note", "text": "unknown"}])])
def test_the_last_item_stays_in_a_file_that_would_not_open_without_it(tmp_path, capsys, name, others):
    write_graph(path := tmp_path / name, *(lines := [entity("Sale"), *others, relation("A", "B")]))
    both = [item["id"] for item in run(capsys, "list", path, "--json").json["items"]]
    assert "the last item" in run(capsys, "prune", path, *both, "--apply").out
    assert read_graph(path) == lines[1:]
    assert run(capsys, "undo", path).status == 0 and read_graph(path) == lines


def test_it_is_found_through_the_settings_and_the_cache_of_npx(path, tmp_path, monkeypatch, capsys):
    (project := empty_computer(tmp_path, monkeypatch) / "shop").mkdir()
    cache = tmp_path / ("AppData/Local/npm-cache" if IS_WINDOWS else ".npm")
    (package := cache / "_npx/1a/node_modules/@modelcontextprotocol/server-memory/dist").mkdir(parents=True)
    for name in ("memory.jsonl", "shop.jsonl"):
        write_graph(package / name, entity("Dana", "a"))
    assert FORMAT.nearby(project) is None and list(FORMAT.usual_places()) == [package / "memory.jsonl"]
    for name, found in (
        ("", package / "memory.jsonl"),
        ("shop.jsonl", package / "shop.jsonl"),
        ("${HOME}/memory.jsonl", path),
    ):
        server = {"command": "npx", "args": ["@modelcontextprotocol/server-memory"], "env": {"MEMORY_FILE_PATH": name}}
        (project / ".mcp.json").write_text("// a comment\n" + json.dumps({"mcpServers": {"memory": server}}))
        assert FORMAT.nearby(project) == found
    assert "in-npx-cache" in [found["code"] for found in findings(capsys, package / "memory.jsonl")]
