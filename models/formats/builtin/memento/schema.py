"""memento's tables and constants, and the names of the marks that Ebbscope keeps about them."""

from ebbscope.models.curves import tiers
from ebbscope.models.formats.common.table_loader import Table

MONTH = tiers.MONTH
FLOOR = tiers.FLOOR
LOW = 0.3
USUAL_CONFIDENCE = 0.8
USUAL_FACTOR = tiers.USUAL_FACTOR
MAX_SUMMARY_LENGTH = 200

DOCUMENTED_RULES, MEMENTO_RULES = "documented", "host"
INDEX = "nodes_fts"
MEMORY_LABEL = "Memory"
ENDS = ("from_id", "to_id")

WRITTEN = "confidence written"
"""By relationship: the `confidence` that Ebbscope wrote, its `clock`, and any `host_months` until then."""

# A copy has its `row`, and the ends that were `dangling`. A memory's copy also has its `links` and `index` rows.
# The plus keeps SQLite from using the index of labels where that of ids is far quicker.
MEMORY = Table("memory", "nodes", "properties", where=f"+label = '{MEMORY_LABEL}'", trash="deleted memory")
RELATIONSHIP = Table("relationship", "relationships", "rel_type", trash="deleted relationship", also_in_title=ENDS)

SIGNATURE = {
    MEMORY.name: {"id", "label", "properties"},
    RELATIONSHIP.name: {*ENDS, "rel_type", "confidence", "last_accessed", "decay_factor"},
}
"""The columns by which a store is recognised."""
REQUIRED_COLUMNS = {
    MEMORY: SIGNATURE[MEMORY.name] | {"created_at", "updated_at"},
    RELATIONSHIP: SIGNATURE[RELATIONSHIP.name] | {"id", "properties", "created_at", "access_count"},
}
