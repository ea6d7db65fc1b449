from hypothesis import example, given
from hypothesis import strategies as st

from ebbscope.models.core.tags import Tags
from ebbscope.models.formats.builtin.wayneblacktea.schema import words_of, words_of_each
from support.seeded import seeded

PIECES = st.lists(st.sampled_from(['"a"', '"b\\nc"', '""', '"', ",", "1", "null", "[", "]", " "]), max_size=4)
CELLS = PIECES.map(lambda pieces: f"[{''.join(pieces)}]") | st.sampled_from(["", "a", "{a,b}", '["a","b"]'])


@seeded(300)
@given(st.lists(CELLS, max_size=4))
@example(['["a]', '[","b"]'])
def test_a_page_has_the_tags_that_its_rows_have_one_by_one(cells):
    rows, words = Tags.of(cells, words_of_each)
    lines = [(row, line) for row, cell in enumerate(cells) for line in "\n".join(words_of(cell)).split("\n") if line]
    assert [(row, words[place]) for place, row in enumerate(rows.tolist())] == lines
