"""Asks where to save a file."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

_LONGEST_STEM = 60


def file_stem(name: str) -> str:
    """A title, which may come from a store, as a harmless file name."""
    return "-".join(re.findall(r"\w+", name.lower()))[:_LONGEST_STEM] or "ebbscope"


def ask_where_to_save(
    parent: QWidget, title: str, name: str, kinds: Mapping[str, str], chosen: Callable[[Path], object]
) -> QFileDialog:
    """`kinds` has a title for each suffix, the usual one first. The dialog asks before a file is replaced."""
    suffixes = {f"{kind} (*.{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = QFileDialog(parent.window(), title, filter=";;".join(suffixes))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.selectFile(f"{file_stem(name)}.{dialog.defaultSuffix()}")
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(suffixes[kind]))
    dialog.fileSelected.connect(lambda path: chosen(Path(path)))
    dialog.open()
    return dialog
