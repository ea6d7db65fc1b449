"""Writes an archive of what one release of Ebbscope stores, with what that release then says about it.

Run it once for each release, with that release's Python and its `tests` folder on PYTHONPATH:

    python write_files.py /srv/ebbscope-files 0.2.0.tar.xz

The first argument is a folder that does not exist yet. Its path ends up in the archive.
"""

import io
import json
import os
import sys
import tarfile
from contextlib import closing, redirect_stdout
from pathlib import Path

root, archive = Path(sys.argv[1]), Path(sys.argv[2]).resolve()
os.environ.clear()
os.environ |= {"EBBSCOPE_HOME": str(root / "home"), "HOME": str(root / "nobody")}

from ebbscope.app.config.settings import Settings  # noqa: E402
from ebbscope.app.lab import scene_file  # noqa: E402
from ebbscope.app.lab.scenes import Scene, tour  # noqa: E402
from ebbscope.app.main import main  # noqa: E402
from ebbscope.app.services.fixes import check_runner_of  # noqa: E402
from ebbscope.app.services.pair_choices import MERGE, PairChoice, SavedPairChoices  # noqa: E402
from ebbscope.app.services.pairs import read_pairs  # noqa: E402
from ebbscope.app.services.session import Session  # noqa: E402
from ebbscope.app.services.staged_choices import Choice, StagedChoices  # noqa: E402
from ebbscope.app.services.typed_ids import rows_with_ids  # noqa: E402
from ebbscope.app.window.last_tabs import save_tabs  # noqa: E402
from ebbscope.models.core import instants  # noqa: E402
from ebbscope.models.core.progress import Progress  # noqa: E402
from support.custom_database import CustomDatabase  # noqa: E402
from support.instruction_files import write  # noqa: E402
from support.memcode import Memcode  # noqa: E402
from support.memento import Memento  # noqa: E402
from support.own import Own  # noqa: E402
from support.samples import SAMPLES  # noqa: E402
from support.wayneblacktea import Wayneblacktea  # noqa: E402

TEXTS = (
    "Deploys go out on Tuesday",
    "Invoices are sent as PDF files",
    "The staging database is rebuilt nightly",
    "Keep commits small",
    "Answer with one example",
    "Tabs are four columns wide",
)
COPY = "The office closes early on Fridays"
NOTES_PROFILE = """version = 1
table = "notes"
[detect]
notes = ["body", "made"]
[item]
id = "id"
text = "body"
created = "made"
[actions.prune]
delete = true
"""


def ebbscope(*words):
    with redirect_stdout(io.StringIO()) as output:
        assert main([*map(str, words), "--json"]) == 0
    return json.loads(output.getvalue())


def wayneblacktea(folder):
    store = Wayneblacktea(folder / "store.db")
    ids = [store.atom(TEXTS[0], age=100), *(store.knowledge(text, age=20) for text in TEXTS[1:])]
    store.link(ids[0], store.atom("A neighbour"))
    for _ in range(2):
        store.knowledge(COPY)
    return store.path, ids


def memento(folder):
    store = Memento(folder / "store.db")
    for number, text in enumerate((*TEXTS, COPY, COPY)):
        store.memory(f"m{number}", title=text)
    store.link("link", "m0", "m5")
    return store.path, [f"m{number}" for number in range(len(TEXTS))]


def memcode(folder):
    store = Memcode(folder)
    return store.path, [store.confirmed(text.lower()) for text in TEXTS]


def own(folder):
    with closing(Own(folder / "store.db")) as store:
        return store.path, [store.api.remember(text).id for text in (*TEXTS, COPY, COPY)]


def notes(folder):
    store = CustomDatabase(folder / "store.db", "CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, made INTEGER)")
    for text in (*TEXTS, COPY, COPY):
        store.insert("notes", {"body": text, "made": store.ago(9)})
    store.describe(NOTES_PROFILE)
    return store.path, [str(number) for number in range(1, 7)]


def langgraph(folder):
    """The id of the first two has a slash in its namespace."""
    columns = "prefix text, key text, value text, created_at, updated_at, PRIMARY KEY (prefix, key)"
    store = CustomDatabase(folder / "store.db", f"CREATE TABLE store_migrations (v); CREATE TABLE store ({columns})")
    names = [("files/docs" if number < 2 else "files", f"k{number}") for number in range(len(TEXTS))]
    for (prefix, key), text in zip(names, TEXTS, strict=True):
        times = dict.fromkeys(("created_at", "updated_at"), "2026-01-05 10:00:00")
        store.insert("store", {"prefix": prefix, "key": key, "value": json.dumps({"content": text})} | times)
    return store.path, [item["id"] for text in TEXTS for item in ebbscope("list", store.path, "--query", text)["items"]]


def sample(folder):
    """A store of the format that the folder is named after, which its agent has changed since Ebbscope's first look."""
    with closing(SAMPLES[folder.name](folder)) as store:
        ebbscope("changes", store.path)
        store.remove(store.topics[-1])
        store.add("latest", 0)
    ebbscope("changes", store.path)
    found = (ebbscope("list", store.path, "--query", word)["items"] for word in store.topics[:5])
    return store.path, [items[-1]["id"] for items in found]


def use(path, ids):
    """Leaves a step of each kind, an undone step, a saved view, a staged choice and a last look."""
    items_at_first = ebbscope("list", path, "--all")["items"]
    texts = {item["id"]: item["text"].lower() for item in items_at_first}
    ebbscope("changes", path)
    for action, item_id, *flags in (("prune", ids[0]), ("pin", ids[1]), ("keep", ids[2], "--until", "2099-01-01")):
        assert ebbscope(action, path, item_id, *flags, "--apply")["applied"]
    if any(finding["code"] == "duplicate" for finding in ebbscope("check", path)["findings"]):
        ebbscope("check", path, "--dismiss", "duplicate", "--apply")
    ebbscope("prune", path, ids[3], "--apply")
    ebbscope("undo", path)
    ebbscope("views", path, "--save", "old", "--query", "age>5d")
    with closing(Session(str(path))) as session:
        snapshot = session.snapshot(Progress())
        (key,) = snapshot.keys[rows_with_ids(session.store, snapshot, [ids[4]])].tolist()
        StagedChoices(session).update(snapshot, {key: Choice("prune")})
        history_folder = session.data_folder.folder.name
    at = instants.iso(instants.now() + instants.MINUTE)
    return {
        "path": path.relative_to(root).as_posix(),
        "history_folder": history_folder,
        "at": at,
        "texts": [texts[item_id] for item_id in ids[:5]],
        "items_at_first": items_at_first,
        "items": ebbscope("list", path, "--all", "--at", at)["items"],
        "steps": ebbscope("history", path)["steps"],
        "dismissed": [found["code"] for found in ebbscope("check", path, "--all")["findings"] if found["dismissed"]],
        "activity": ebbscope("changes", path, "--since", "-1d")["changes"],
        "last_look": ebbscope("changes", path, "--peek")["since"],
    }


def reworded_entry(folder):
    """A pinned entry, which has its id only because Ebbscope remembers its earlier wording."""
    write(folder, {"AGENTS.md": "- Run the linter before each commit.\n"})
    (item,) = ebbscope("list", folder)["items"]
    ebbscope("pin", folder, item["id"], "--apply")
    write(folder, {"AGENTS.md": "- Run the linter before each push.\n"})
    ebbscope("views", folder, "--save", "all", "--query", "linter")
    return item["id"]


def moved_item(folder):
    """One action that is a step in two stores."""
    _, ids = memcode(folder)
    write(folder, {"AGENTS.md": "- Be brief.\n"})
    assert ebbscope("move", folder, ids[0], "--to", "AGENTS.md", "--apply")["applied"]


def renumbered_row(folder):
    """The last row is pinned and pruned, and comes back after the agent has given its number to another."""
    path, _ = notes(folder)
    for action in ("pin", "prune"):
        ebbscope(action, path, 8, "--apply")
    CustomDatabase(path, "INSERT INTO notes (body, made) VALUES ('A newer note', unixepoch())")
    ebbscope("undo", path)


def merged_pair(folder):
    write(folder, {"AGENTS.md": "- Always squash commits.\n- Never squash commits.\n"})
    with closing(Session(str(folder))) as session:
        snapshot, at = session.snapshot(Progress()), instants.now()
        results = check_runner_of(session).run(snapshot, at, Progress())
        (pair,) = read_pairs(session.store, snapshot, results, at, Progress())
        SavedPairChoices(session).update({pair.id: PairChoice(MERGE, {"text": "Squash only fixups."})})
        save_tabs(Settings(), [session], session)


def new_folder(name):
    (root / name).mkdir(parents=True)
    return root / name


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


os.chdir(new_folder("home"))
expected = {"root": str(root)}
for build in (wayneblacktea, memento, memcode, own, notes, langgraph):
    expected[build.__name__] = use(*build(new_folder(build.__name__)))
for name in ("claude-code", "codex", "hermes", "instruction-files", "mcp-memory-jsonl", "mem0", "openclaw"):
    expected[name] = use(*sample(new_folder(name)))
for build in (reworded_entry, moved_item, renumbered_row, merged_pair):
    expected[build.__name__] = build(new_folder(build.__name__))
Settings().update(theme="dark")
scene_file.change(lambda _: [Scene("My scene", "What it shows.", tour()[0].setup)])
expected["written"] = instants.now()
(root / "expected.json").write_text(json.dumps(expected, indent=1), encoding="utf-8")
with tarfile.open(archive, "w:xz") as file:  # Unlike a zip file, it keeps the times by which some formats date items.
    file.add(root, ".", filter=without_owner)
