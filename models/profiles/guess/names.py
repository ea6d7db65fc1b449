"""Scores what the name of a table or a column suggests."""

import re
from collections.abc import Mapping, Sequence

from ebbscope.models.core.cells import words_in_name

from .mapping import Source


def _weights(*groups: tuple[float, str]) -> dict[str, float]:
    return {word: weight for weight, words in groups for word in words.split()}


_DEADLINES = "expire expiry expiration ttl due next until deadline valid to scheduled remind"
_REMOVALS = "deleted removed archived trashed forgotten pruned tombstone tombstoned discarded purged"
_CHANGES = "updated update modified mod mtime changed edited"
_USES = "access accessed recall recalled used use usage seen hit retrieved retrieval read view viewed referenced"
_TABLE = _weights(
    (4, "memory memories mem"),
    (3, "fact claim knowledge observation note learning lesson insight episode recollection belief preference"),
    (1.5, "item entry entries store document doc record card thought snippet entity entities node"),
    (-1.5, "user account tag label project source agent thread message"),
    (-4, "session conversation prompt task job queue cache config setting meta metadata stat template tool"),
    (-4, "edge link relation relationship graph fts index search embedding vector vec"),
    (-7, "log history audit event migration schema version revision change changelog backup bak old tmp temp"),
    (-7, "checkpoint trace error archive trash deleted outbox sync telemetry"),
)
_ROLES: Mapping[str, Mapping[str, float]] = {
    "id": _weights((2, "id uuid guid uid ulid pk"), (1, "key hash slug")),
    "text": _weights(
        (3, "content text memory body fact observation statement narrative lesson insight"),
        (2, "note summary value description message document front question sfld"),
        (1, "title data payload detail name"),
        (-3, "id hash url uri path file source model error query prompt embedding vector tag type reason"),
        (-3, "raw html normalized search previous old author user agent context"),
        (-3, "category kind namespace status role scope project quote evidence"),
    ),
    "created": _weights(
        (4, "created creation create ctime inserted added born first stored recorded learned saved"),
        (2, "timestamp ts time date when"),
        (-9, f"{_DEADLINES} {_REMOVALS} {_CHANGES} {_USES.replace(' seen', '')} last synced indexed embedded atime"),
    ),
    "seen": _weights(
        (4, f"{_USES} atime touched reviewed review reinforced visited"),
        (2, "last"),
        (1, _CHANGES),
        (-9, f"{_DEADLINES} {_REMOVALS} created creation first sync synced indexed embedded decay decayed"),
    ),
    "importance": _weights(
        (4, "importance salience significance poignancy"),
        (3, "priority strength weight activation"),
        (2, "relevance rating star score"),
        (-9, "count decay rate lambda similarity distance feedback quality sentiment embedding threshold delta"),
    ),
    "count": _weights(
        (3, f"{_USES} rep repetition review reinforcement reinforced mention visit"),
        (1.5, "frequency freq duplicate relevance"),
        (1, "count cnt"),
        (0.5, "n num times"),
        (-9, "token word char byte retry error failure line chunk dim size length version id at last is"),
    ),
    "tags": _weights(
        (4, "tag"),
        (3, "label keyword topic concept categories"),
        (-9, "id embedding vector file path link source count related"),
    ),
    "deleted": _weights(
        (4, f"{_REMOVALS} delete deletion del"),
        (3, "hidden inactive invalidated retired obsolete"),
        (2, "active enabled alive live visible status state"),
        (-9, "by reason count last"),
    ),
}
LIVE_WORDS = frozenset(("active", "enabled", "alive", "live", "visible"))

_FILLERS = "z|_|is|was|has|been|soft|marked|flag|at|on|date|time|timestamp|ts|ms|unix|epoch|utc|iso|memory|row|item"
_ABOUT_THE_ROW = re.compile(r"meta(data)?|attributes|attrs|properties|props|flags|extra|lifecycle|json|_")
_STATE = re.compile(r"(z|(memory|row|record|entry|note|item|fact|lifecycle)_)?(status|state)|lifecycle")
_QUEUES = frozenset(("queue", "queued", "outbox", "pending", "job", "migration"))
_HISTORIES = frozenset(("history", "histories", "audit", "changelog", "revision", "oplog"))
_LOGS = frozenset(("log", "event", "version", "change"))
_OPERATIONS = frozenset(("action", "op", "operation", "event", "event_type", "change_type", "version"))
_CHATS = frozenset(("chat", "conversation", "message", "dialog", "dialogue"))
_RETRIES = frozenset(("attempt", "retry", "retries"))


def words_of(name: str) -> list[str]:
    return [word for word in words_in_name(name) if word.isascii()]


def _weight(name: str, weights: Mapping[str, float]) -> float:
    """Adds the highest and the lowest weight of a name's words. Each unknown word reduces the highest."""
    found = [weights.get(word, weights.get(word.removesuffix("s"), 0)) for word in words_of(name)]
    if not any(found):  # words may be run together, as in `lastaccessed`
        found = [weight for word, weight in weights.items() if len(word) > 5 and word in name.lower()]
    return max([0, *found]) * 0.9 ** found.count(0) + min([0, *found])


def own_words(source: Source) -> list[str]:
    """The words in the name of a column, or of the innermost key in it."""
    return words_of(source.keys[-1] if source.keys else source.column)


def sounds_like_time(source: Source) -> bool:
    """Whether the name suggests a time. It decides for a column that has no values yet."""
    return not {"at", "on", "last", "time", "date", "ts", "timestamp", "created"}.isdisjoint(words_of(source.label))


def describes_row(source: Source) -> bool:
    """Whether a value says something about its row. A key in the row's content, such as `enabled`, may be a setting."""
    parent = (source.column, *source.keys)[-2] if source.keys else ""
    return not _ABOUT_THE_ROW.sub("", parent.lower())


def is_state_name(source: Source) -> bool:
    """`status` is the state of the row, and `embedding_status` is that of something else."""
    return describes_row(source) and bool(_STATE.fullmatch("_".join(own_words(source))))


def names_deletion(source: Source) -> bool:
    """`is_deleted` and `enabled` can mark a row as deleted. `auto_delete` and `validationEnabled` are settings."""
    marks = "|".join(word for word, weight in _ROLES["deleted"].items() if weight > 0)
    name = "".join(own_words(source))
    found = re.fullmatch(f"(?:{_FILLERS})*({marks})(?:{_FILLERS})*", name)
    return found is not None and (describes_row(source) or (len(source.keys) == 1 and found[1] in _REMOVALS.split()))


def is_history_or_queue(table: str, columns: Sequence[str]) -> bool:
    """Whether a table holds changes or work to be done. The history of a chat is what some agents remember."""
    words = {word.removesuffix("s") if word != "histories" else word for word in words_of(table)}
    names = {"_".join(words_of(column)) for column in columns}
    is_chat = bool(words & _CHATS) or "role" in names
    if table_weight(" ".join(words_of(table)[-1:])) >= 3:  # `job_memories` holds memories about jobs
        words -= {"job", "migration"}
    refers_to_memory = any(name.endswith("_id") and table_weight(name[:-3]) >= 3 for name in names)
    if words & _LOGS and refers_to_memory and names & _OPERATIONS and not is_chat:
        return True
    if words & _QUEUES or (words & _HISTORIES and not is_chat):
        return True
    if table_weight(table) > 0:
        return False
    has_old_and_new = any(name.startswith("old_") and f"new_{name[4:]}" in names for name in names)
    has_retries = any(
        word.removesuffix("s") in _RETRIES or word in _RETRIES for name in names for word in name.split("_")
    )
    return has_old_and_new or (has_retries and not names.isdisjoint(("status", "state")))


def table_weight(name: str) -> float:
    return _weight(name, _TABLE)


def role_weight(role: str, source: Source) -> float:
    """A JSON key is read together with its parent, as in `access.count`, and weighs a little less than a column."""
    if not source.keys:
        return _weight(source.column, _ROLES[role])
    own, joined = _weight(source.keys[-1], _ROLES[role]), _weight(" ".join(source.keys[-2:]), _ROLES[role])
    return 0.9 * (max(own, joined) if own >= 0 and joined >= 0 else min(own, joined))
