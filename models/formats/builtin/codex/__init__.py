"""The memory of the Codex command line: a row for each finished session, and the summary that is written from them."""

from ebbscope.models.formats.common.edit_action import TEXT
from ebbscope.models.formats.common.interface import Action, Format, Option, deferred

from . import layout

FORMAT = Format(
    name="codex",
    strength_name="Chosen",
    actions=(
        Action(
            "prune",
            "Turn memory off for a session, as Codex's own switch does, or remove an entry's lines from its file.",
            unchosen="the memories that have dropped out",
            when_agent_does_it="once they have gone unused for too long",
        ),
        Action(
            "promote",
            "Record a use of a session's memory, so that it stays longer. For an entry, leave Codex a note to keep it.",
            options=(Option("for-good", "Also leave Codex a note that tells it to keep a session's memory", False),),
        ),
        Action("restore", "Turn memory on again for a session, or put a pruned entry back where it was."),
        Action("edit", "Change the text of a session's memory, or of an entry.", options=(TEXT,), on_one_item=True),
    ),
    past="Codex keeps only the number of each memory's uses, and the time of the last one.",
    detect=layout.detect,
    nearby=layout.nearby,
    usual_places=layout.usual_places,
    title=layout.title,
    reader=deferred(__name__, "reader:CodexReader"),
    has_prompt=True,
    days_plotted=(60, 45),
    copies_after_prune=(
        "Codex keeps the text in the session's transcript, in its memory database until the row expires, in "
        "raw_memories.md until the next consolidation, and in the git repository of its memory folder."
    ),
)
