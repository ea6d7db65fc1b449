"""mem0: facts about each user, in a local Qdrant folder. Nothing fades."""

from ebbscope.models.formats.common.edit_action import TEXT
from ebbscope.models.formats.common.interface import Action, Format, deferred

from . import detect

FORMAT = Format(
    name="mem0",
    detect=detect.detect,
    nearby=detect.nearby,
    usual_places=detect.usual_places,
    reader=deferred(__name__, "reader:Mem0Reader"),
    actions=(
        Action("prune", "Delete the memory from the store. Ebbscope keeps a copy, with its vector."),
        Action("restore", "Put a pruned memory back, with its vector."),
        Action("edit", "Change a memory's text. Its vector is not updated.", options=(TEXT,), on_one_item=True),
    ),
    copies_after_prune="mem0's history.db keeps every text that a memory has had, and the latest chat messages.",
)
