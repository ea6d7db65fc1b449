"""shodh-memory: memories in RocksDB, ranked by a salience that falls in steps. Read only."""

from ..base import Format
from ..deferring import deferred
from . import locating

FORMAT = Format(
    name="shodh",
    strength_name="Salience",
    thresholds=(),
    actions=(),
    past=(
        "Salience from before a memory's last access or revision is unknown; "
        "after it, the importance and the status are today's."
    ),
    locate=locating.locate,
    nearby=locating.nearby,
    usual_places=locating.usual_places,
    copies_after_prune="A memory that the host has marked as forgotten stays in its database, with its text.",
    open=deferred(__name__, "store:ShodhStore"),
    curve_names=("salience", "hybrid curve (what-if)"),
)
