"""Coding agents' instruction files, such as AGENTS.md or the files in a rules folder."""

from ebbscope.models.formats.common.age_estimate import ESTIMATE_NAME
from ebbscope.models.formats.common.interface import Format, deferred
from ebbscope.models.formats.common.text_files.actions import EDIT_ACTION, PRUNE_ACTION, RESTORE_ACTION

from .detect import detect, nearby, usual_places
from .locations import first_own_file, history_of, project_of, title, title_in_project

FORMAT = Format(
    name="instruction-files",
    detect=detect,
    reader=deferred(__name__, "reader:InstructionReader"),
    actions=(PRUNE_ACTION, RESTORE_ACTION, EDIT_ACTION),
    strength_name=ESTIMATE_NAME,
    past="Ebbscope reads the files as they are now. An entry's date is that of the commit that wrote it.",
    nearby=nearby,
    usual_places=usual_places,
    title=title,
    title_in_project=title_in_project,
    project_of=project_of,
    holds_rules=True,
    history_of=history_of,
    fallback_file=first_own_file,
    copies_after_prune="If the file is committed, git's history still holds the text.",
    has_prompt=True,
)
