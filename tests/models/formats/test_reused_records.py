"""A reload reuses the records that have not changed, and must give exactly what a first read gives."""

import json
import random

import pytest

from support.mcp_memory import entity, read_graph, relation, write_graph
from support.on_postgres import Facts
from support.openclaw import OpenClaw
from support.sample import SAMPLES

STEPS = 16


def all_of(app):
    snapshot = app.snapshot()
    state = snapshot.state_at(app.at)
    details = [app.session.store.detail(snapshot, row, state) for row in range(len(snapshot))]
    return repr(app.listed()), app.problems(), snapshot.overview, repr(details), repr(snapshot.prompts)


def act(app, chance):
    """Prunes or restores an item, which also gives the store a history."""
    if items := app.listed():
        item = chance.choice(items)
        app.do("restore" if item["status"] == "pruned" else "prune", item["id"])


def check_reloads(drive, built, write, seed):
    app, chance = drive(built), random.Random(seed)
    app.do("pin", app.listed()[0]["id"])  # With a history, a second reader gets the same ids.
    for step in range(STEPS):
        if chance.random() < 0.25:
            act(app, chance)
        else:
            write(chance, f"word{chance.randrange(6)} step{step % 7}")
        reloaded, first = all_of(app), drive(built)
        assert reloaded == all_of(first)
        first.close()


def reused_share(app, write):
    before = app.snapshot().stored
    write()
    after, addresses = app.snapshot().stored, set(map(id, before))
    assert after is not before
    return sum(id(record) in addresses for record in after) / len(after)


@pytest.fixture
def graph(tmp_path):
    built = SAMPLES["mcp-memory-jsonl"](tmp_path / "graph", topics=0)
    people = (entity(f"P{number}", f"Likes tea {number}", "Works here") for number in range(5))
    write_graph(built.path, *people, relation("P0", "P1"), relation("P1", "P2"))
    return built


@pytest.mark.parametrize("seed", range(3))
def test_mcp_reloads_equal_first_reads(graph, drive, seed):
    def write(chance, text):
        lines = graph.path.read_text().split("\n")
        place, name = chance.randrange(len(lines)), f"P{chance.randrange(7)}"
        new = [entity(name, text, "Works here"), entity(name), relation(name, "P0"), {"type": "entity"}, [], None]
        match chance.randrange(4):
            case 0 if len(lines) > 4:
                del lines[place]
            case 1:
                lines[place] = lines[place].replace('"Works here', f'"{text}","Works here now')
            case 2:
                lines.insert(place, chance.choice(lines))
            case _:
                lines.insert(place, json.dumps(chance.choice(new)))
        graph.path.write_text("\n".join(lines) + " " * chance.randrange(2))

    check_reloads(drive, graph, write, seed)


def test_mcp_records_are_reused_when_their_lines_move(graph, drive):
    app = drive(graph)
    assert reused_share(app, lambda: write_graph(graph.path, *read_graph(graph.path)[1:])) == 1
    assert [item["line"] for item in app.listed()] == [1, 1, 2, 2, 3, 3, 4, 4, 5, 6]


@pytest.fixture
def workspace(tmp_path):
    agent = OpenClaw(tmp_path)
    agent.write("MEMORY.md", "- Answers are short\n")
    for day in range(4):
        agent.write(agent.note_name(day), f"- Met on day {day}\n- Bought milk\n")
    agent.recall(agent.note_name(1), 1)
    return agent


@pytest.mark.parametrize("seed", range(2))
def test_openclaw_reloads_equal_first_reads(workspace, drive, seed):
    def write(chance, text):
        name = workspace.note_name(chance.randrange(5))
        match chance.randrange(6):
            case 0:
                workspace.recall(name, chance.randint(1, 2), 2, recallCount=chance.randint(1, 9))
            case 1:
                workspace.append("MEMORY.md", f"<!-- openclaw-memory-promotion:memory:{name}:1:2 -->\n- {text}\n")
            case 2:
                workspace.write(name, workspace.read(name), "untrusted")
            case 3:
                workspace.write(name, f"- {text}\n" + workspace.read(name).partition("\n")[2])
            case 4:
                workspace.write(name, "\n" + workspace.read(name))
            case _:
                workspace.append(name, f"- {text}\n")

    check_reloads(drive, workspace, write, seed)


def test_openclaw_records_of_other_notes_are_reused(workspace, drive):
    assert reused_share(drive(workspace), lambda: workspace.append(workspace.note_name(0), "- More\n")) == 6 / 10


@pytest.fixture
def facts(postgres):
    built = Facts(postgres.new_database())
    for project in "abc":
        built.fill(project, 3)
    return built


def test_reloads_of_facts_equal_first_reads(facts, drive):
    def write(chance, text):
        name = chance.choice("abcd"), f"k{chance.randrange(5)}"
        facts.sql("DELETE FROM project_memory WHERE (project_name, key) = (%s, %s)", *name)
        if chance.random() < 0.6:
            facts.add(*name, text)
        if chance.random() < 0.3:
            facts.sql("UPDATE project_memory SET value = %s WHERE key = 'k1'", text)

    check_reloads(drive, facts, write, 0)


def test_facts_of_other_projects_are_reused(facts, drive):
    assert reused_share(drive(facts), lambda: facts.add("b", "new")) == 6 / 10
