"""The memory of Hermes Agent: two small files of entries, each under a size cap."""

from ebbscope.models.formats.common.age_estimate import ESTIMATE_NAME
from ebbscope.models.formats.common.interface import Action, Format, deferred
from ebbscope.models.formats.common.text_files.actions import EDIT_ACTION, RESTORE_ACTION

from . import layout

FORMAT = Format(
    name="hermes",
    strength_name=ESTIMATE_NAME,
    actions=(
        Action("prune", "Remove the entry from its file, which makes room for a new one. Ebbscope keeps a copy."),
        RESTORE_ACTION,
        EDIT_ACTION,
        Action(
            "repair",
            "Save the entry's file as Hermes would: without a byte order mark, and with no blank line beside a §.",
            covers_pinned=True,
            only_for_fixes=True,
        ),
    ),
    past="Hermes records when it wrote an entry, and not when it used one.",
    detect=layout.detect,
    nearby=layout.nearby,
    usual_places=layout.usual_places,
    title=layout.title,
    reader=deferred(__name__, "reader:HermesReader"),
    has_prompt=True,
    copies_after_prune="Hermes keeps the text in state.db, in the session that wrote it, and in any .bak file.",
)
