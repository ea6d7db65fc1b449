"""Imports pyqtgraph in half the usual time. Take `pg` from here.

PySide makes each of its classes only when it is first used. pyqtgraph copies them all into modules of its own as it is
imported, which makes hundreds that nobody uses. Here those modules look a class up when they are asked for it.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from PySide6 import QtCore, QtGui, QtWidgets


def _import_pyqtgraph() -> ModuleType:
    listings = {module: vars(module).pop("__dir__", None) for module in (QtCore, QtGui, QtWidgets)}
    for module in listings:
        copy = ModuleType(module.__name__.replace("PySide6", "pyqtgraph.Qt"))
        vars(copy)["__getattr__"] = partial(getattr, module)
        sys.modules.setdefault(copy.__name__, copy)
        vars(module)["__dir__"] = list  # so there seems to be nothing to copy
    try:
        return import_module("pyqtgraph")
    finally:
        for module, listing in listings.items():
            del vars(module)["__dir__"]
            if listing:
                vars(module)["__dir__"] = listing


pg: Any = _import_pyqtgraph()
pg.setConfigOptions(antialias=True, exitCleanup=False)
