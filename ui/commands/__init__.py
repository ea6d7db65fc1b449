"""Every command of the window, declared once. Menus, toolbar and shortcuts are built from this table."""

from . import actions, edit, export, files, help, play, review, saved_views, tools, view

MENUS = ("&File", "&Edit", "&Actions", "&View", "&Tools", "&Help")
COMMANDS = (
    *files.OPENING,
    *edit.COMMANDS,
    *actions.COMMANDS,
    *view.TIME,
    *review.COMMANDS,
    *tools.LAB,
    *play.COMMANDS,
    *tools.PROFILES,
    *export.COMMANDS,
    *saved_views.COMMANDS,
    *tools.SECRETS,
    *tools.HISTORY,
    *view.LAYOUT,
    *files.CLOSING,
    *help.COMMANDS,
)
TOOLBAR_GROUPS = (
    ("decay", "prune", "promote", "demote", "pin", "restore", "set", "consolidate"),
    ("review",),
    ("undo", "redo"),
)
