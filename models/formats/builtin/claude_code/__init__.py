"""The notes that Claude Code writes for itself: an index, MEMORY.md, and topic files beside it."""

from ebbscope.models.formats.common.age_estimate import ESTIMATE_NAME
from ebbscope.models.formats.common.interface import Action, Format, Option, deferred

from . import detect
from .memory_folder import locate

FORMAT = Format(
    name="claude-code",
    strength_name=ESTIMATE_NAME,
    actions=(
        Action("prune", "Remove the item's lines from the index, and a topic's file too. Ebbscope keeps a copy."),
        Action("promote", "Turn the item into a rule file of the project, which loads whole in every session."),
        Action("demote", "Move the item to the end of the index, where it is cut first, or take back its promotion."),
        Action("restore", "Put a pruned item back where it was."),
        Action(
            "move-up",
            "Move the item into the part of the index that loads. An unlisted topic gets a line there.",
            covers_pinned=True,
        ),
        Action(
            "edit",
            "Change a note, or a topic's file and its line in the index.",
            options=(
                Option("text", "Text", "", multiline=True, prefill_from="wording"),
                Option("summary", "A topic's summary in the index", "", multiline=True, prefill_from="summary"),
                Option("description", "A topic's description in its front matter", "", prefill_from="description"),
            ),
            on_one_item=True,
        ),
    ),
    past="Uses come from the transcripts that Claude Code has kept. The texts and the index are today's.",
    detect=detect.detect,
    nearby=detect.nearby,
    usual_places=detect.usual_places,
    title=detect.title,
    title_in_project=detect.title_in_project,
    project_of=lambda folder: locate(folder).project,
    may_be_emptied=detect.may_be_emptied,
    reader=deferred(__name__, "reader:ClaudeCodeReader"),
    write_demo=deferred(__name__, "demo:write"),
    simulate_agent=deferred(__name__, "demo:act"),
    has_prompt=True,
    copies_after_prune="The transcripts of the sessions that wrote or read it hold the text too.",
)
