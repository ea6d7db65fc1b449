"""Which sentence model is used, and the check that needs it."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ebbscope.app.config.settings import Settings, home
from ebbscope.models.core.errors import EbbscopeError
from ebbscope.models.core.finding import Finding
from ebbscope.models.core.progress import Progress
from ebbscope.models.findings import similar
from ebbscope.models.findings.context import rows_in
from ebbscope.models.findings.dismissals import with_dismissals
from ebbscope.models.findings.results import CheckResults
from ebbscope.models.findings.similar import download
from ebbscope.models.findings.similar.encoder import Encoder
from ebbscope.models.findings.similar.vectors import VectorCache

from .session import Session

VARIABLE, SETTING = "EBBSCOPE_MODEL", "model_folder"


class NoModel(EbbscopeError):
    """No folder is named, and the standard model is not there. Only the user can allow its download."""


def downloaded_folder() -> Path:
    return home() / "models" / download.NAME


def named_folder() -> Path | None:
    name = os.environ.get(VARIABLE) or Settings().text(SETTING)
    return Path(name) if name else None


@lru_cache(1)
def _loaded(folder: Path) -> Encoder:
    return Encoder(folder)


def load_model(progress: Progress, folder: Path | None = None, may_download: bool = False) -> Encoder:
    """Makes no network call unless the standard model is needed, is missing or damaged, and `may_download` is set."""
    if not similar.is_installed():
        raise EbbscopeError(similar.HOW_TO_INSTALL)
    if folder := folder or named_folder():
        return _loaded(Path(os.path.realpath(os.path.expanduser(folder))))  # noqa: PTH111
    folder = downloaded_folder()
    if not download.is_intact(folder):
        if not may_download:
            state = "does not have the expected hash" if folder.exists() else "has not been downloaded"
            raise NoModel(
                f"The sentence model {state}. To download {download.ABOUT}, run `ebbscope check STORE --similar "
                f"--allow-download`, or tick Compare by meaning in the Findings panel. To use a model of your own, "
                f"set {VARIABLE} to its folder."
            )
        download.download(folder, progress)
    return _loaded(folder)


def vector_cache(session: Session, encoder: Encoder) -> VectorCache:
    return VectorCache(encoder, session.data_folder, may_write=not (session.is_locked or session.question))


def _with_pairs(session: Session, results: CheckResults, pairs: Iterable[Finding]) -> CheckResults:
    entries = [*results.entries, *with_dismissals(session.store, results.snapshot, session.marks, pairs)]
    return results._replace(entries=entries, titles={**results.titles, similar.CODE: similar.TITLE})


def with_similar_pairs(session: Session, results: CheckResults, encoder: Encoder, progress: Progress) -> CheckResults:
    from ebbscope.models.findings.similar.pairs import find_pairs  # brings the checks

    found = [entry.finding for entry in results.entries]
    pairs = find_pairs(session.store, results.snapshot, found, vector_cache(session, encoder), progress)
    return _with_pairs(session, results, pairs)


def with_earlier_pairs(session: Session, results: CheckResults, earlier: CheckResults | None) -> CheckResults:
    """Keeps the pairs of an earlier comparison whose items are still there, to show until the next one is done."""
    pairs = [entry.finding for entry in earlier.entries if entry.finding.code == similar.CODE] if earlier else []
    snapshot = results.snapshot
    rows = snapshot.rows_found(rows_in(pair.keys for pair in pairs))
    live = set(snapshot.keys[rows[~snapshot.pruned[rows]]].tolist())
    return _with_pairs(session, results, (pair for pair in pairs if live.issuperset(pair.keys.tolist())))
