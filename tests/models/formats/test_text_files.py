"""How Markdown is divided into entries, which id each entry gets, and which bytes an edit changes."""

import pytest

from ebbscope.models.backends.files import FolderBackend
from ebbscope.models.formats.common.item_marks import PIN_MARK, item_mark_edit
from ebbscope.models.formats.common.text_files.actions import addition, removal, rewording
from ebbscope.models.formats.common.text_files.disk import Disk
from ebbscope.models.formats.common.text_files.entry_ids import EntryIds
from ebbscope.models.formats.common.text_files.markdown import Markdown
from ebbscope.models.local_data.data_folder import StoreDataFolder
from ebbscope.models.local_data.marks import Mark, Marks

PAGE = """---
paths: [src/**]
---
# Rules
<!-- a comment -->
## Build
- Use pnpm
  - never npm
1. Run the tests:

```sh
- not an entry
```

A paragraph
of two lines.

| a | b |
|---|---|
| 1 | 2 |

---
# Style
```
code alone
```
> A quotation
"""


@pytest.mark.parametrize("saved", [PAGE, "\ufeff" + PAGE, PAGE.replace("\n", "\r\n"), PAGE.rstrip()])
def test_a_page_is_divided_into_entries(saved):
    page = Markdown(saved)
    assert [(entry.start, entry.text, entry.headings) for entry in page.entries] == [
        (6, "Use pnpm\n- never npm", ("Rules", "Build")),
        (8, "Run the tests:\n\n```sh\n- not an entry\n```", ("Rules", "Build")),
        (14, "A paragraph\nof two lines.", ("Rules", "Build")),
        (17, "| a | b |\n|---|---|\n| 1 | 2 |", ("Rules", "Build")),
        (23, "```\ncode alone\n```", ("Style",)),
        (26, "> A quotation", ("Style",)),
    ]
    assert page.front_matter == {"paths": ["src/**"]}
    assert page.comments == [(4, 5)]
    assert all(entry.lines_with(entry.text) == page.lines[entry.start : entry.stop] for entry in page.entries)


def test_broken_front_matter_hides_nothing():
    page = Markdown("---\nglobs: **/*.sql\n---\n- A rule\n")
    assert page.front_matter is None
    assert [entry.text for entry in page.entries] == ["A rule"]


@pytest.fixture
def edited(tmp_path):
    """The file's bytes after an edit. It also checks that the inverse restores the bytes and the time."""

    def edit(content, plan):
        path = tmp_path / "AGENTS.md"
        path.write_bytes(content)
        modified, change, results = path.stat().st_mtime_ns, plan(Disk(tmp_path).read(path)), []
        for step in (change, change.inverse()):
            with FolderBackend(tmp_path).transaction() as transaction:
                assert transaction.is_pending(step)
                transaction.write(step)
                transaction.commit()
            results.append(path.read_bytes())
        assert (results[1], path.stat().st_mtime_ns) == (content, modified)
        return results[0]

    return edit


@pytest.mark.parametrize(
    ("content", "place", "left"),
    [
        (b"- a\n- b\n- c\n", 1, b"- a\n- c\n"),
        (b"a\r\n\r\nb\r\n\r\nc", 1, b"a\r\n\r\nc"),
        (b"a\n\nb\n", 1, b"a\n"),
        (b"\xef\xbb\xbf- a\n- b \xff", 0, b"\xef\xbb\xbf- b \xff"),
        (b"Steps:\n1. a\n2. b\n", 1, b"Steps:\n\n2. b\n"),
        (b"Text\n- a\n---\n", 1, b"Text\n\n---\n"),
    ],
)
def test_a_removal_leaves_the_other_entries_as_they_are(edited, content, place, left):
    assert edited(content, lambda file: removal(file, *file.markdown.entries[place][:2])) == left


def test_a_rewording_keeps_the_marker_and_the_bytes_of_unchanged_lines(edited):
    def plan(file):
        entry = file.markdown.entries[0]
        return rewording(file, entry, entry.text.replace("old", "new") + "\nmore")

    assert edited(b"*  old\r\n\tcaf\xe9\r\n- b", plan) == b"*  new\r\n\tcaf\xe9\r\n   more\r\n- b"


@pytest.mark.parametrize(
    ("content", "result"), [(b"- a", b"- a\n- new"), (b"Text\r\n", b"Text\r\n\r\n- new\r\n"), (b"", b"- new\n")]
)
def test_an_addition_is_an_entry_of_its_own(edited, content, result):
    assert edited(content, lambda file: addition(file, "- new")) == result


class Reads:
    """Reads lists of entries one after the other. Each read is that of a new process."""

    def __init__(self, home):
        self.marks = Marks(StoreDataFolder.at(home, "store"))

    def __call__(self, *texts):
        ids = EntryIds(self.marks)
        assigner = ids.start()
        found = assigner.assign("AGENTS.md", texts)
        ids.accept(assigner)
        ids.save()
        return found

    def pin(self, entry_id):
        with self.marks.backend.transaction() as transaction:
            transaction.write(item_mark_edit(PIN_MARK, ("rule", entry_id), None, Mark(0, None)))
            transaction.commit()


@pytest.fixture
def read(home):
    reads = Reads(home)
    yield reads
    reads.marks.backend.close()


def test_an_id_follows_a_rewording_a_move_and_a_return(read):
    pnpm, tests, port = read("Use pnpm to install", "Run the tests first", "The port is 8080")
    assert read("Always use pnpm", "Run the tests first", "The port is 8080") == [pnpm, tests, port]
    assert read("The port is 8080", "Always use pnpm") == [port, pnpm]
    assert read("Run the tests first", "The port is 8080", "Always use pnpm") == [tests, port, pnpm]


def test_an_unrelated_entry_in_the_same_place_is_a_new_one(read):
    assert read("a rule", "Use pnpm to install")[1] != read("a rule", "Deploy on Tuesdays")[1]


def test_equal_entries_keep_their_own_ids(read):
    first, between, second = read("same", "other", "same")
    assert first != second
    assert read("other", "same") == [between, second]


@pytest.mark.parametrize("pinned", [0, 1])
def test_a_pin_never_passes_to_the_equal_entry_beside_it(read, pinned):
    twins = read("same", "same")
    read.pin(twins[pinned])
    assert read("same") == [twins[1 - pinned]]


@pytest.mark.parametrize("reworded", [0, 1])
def test_a_rewording_of_one_of_two_equal_entries_keeps_both_ids(read, reworded):
    texts = ["keep commits small"] * 2
    twins = read(*texts)
    texts[reworded] = "keep all commits small"
    assert read(*texts) == twins


@pytest.mark.parametrize("depth", [12, 300])
def test_a_deep_list_does_not_take_in_the_rest_of_the_file(depth):
    nested = "".join(f"{'  ' * level}- level {level}\n" for level in range(depth))
    first, *rest = Markdown(f"{nested}- next\n\n# Heading\nlast\n").entries
    assert (first.stop, [entry.text for entry in rest]) == (depth, ["next", "last"])


def test_a_comment_that_is_never_closed_hides_nothing():
    page = Markdown("<!-- closed -->\n- a\n\n<!-- open\n- b\n- c\n")
    assert ([entry.text for entry in page.entries], page.comments) == (["a", "<!-- open", "b", "c"], [(0, 1)])
