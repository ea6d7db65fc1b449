"""Ebbscope's memory store, for people who write their own agent. This is the one public module; see docs/api.md."""

from ..models.errors import EbbscopeError
from ..models.facts.limits import ProjectFull, ValueTooLong
from ..models.formats.own.consolidation import Consolidation
from ..models.formats.own.facts import Facts
from ..models.formats.own.memory_store import MemoryStore
from ..models.formats.own.settings import Settings
from ..models.formats.own.values import Event, Fact, Link, Memory, NotFound

__all__ = [
    "Consolidation",
    "EbbscopeError",
    "Event",
    "Fact",
    "Facts",
    "Link",
    "Memory",
    "MemoryStore",
    "NotFound",
    "ProjectFull",
    "Settings",
    "ValueTooLong",
]
