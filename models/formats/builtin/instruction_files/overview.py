"""What a read has found, for the planners, the checks and the inspector."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ebbscope.models.formats.common.text_files.disk import TextFile
from ebbscope.models.formats.common.text_files.reader import FileEntry

from .loads import AgentStart, Import, Loads


class Overview(NamedTuple):
    """The `extra` of a snapshot."""

    start: AgentStart
    loads: Sequence[Loads]
    entries: Mapping[TextFile, Sequence[FileEntry]]
    imported_code: Collection[TextFile]
    """The imported files that are not prose. Each is one entry."""

    def name_of(self, file: TextFile) -> str:
        return self.start.name_of(file.path)

    def imports_in(self, found: FileEntry) -> Iterator[tuple[str, Import]]:
        """The imports that an entry holds, each after the agent that reads it as one."""
        for loads in self.loads:
            for each in loads.imports:
                if each.file is found.file and found.entry.start <= each.line < found.entry.stop:
                    yield loads.agent, each

    def links_to(self, file: TextFile) -> list[str]:
        """The other paths by which the agents reach a file."""
        paths = (loaded.path for loads in self.loads for loaded in loads.files if loaded.file is file)
        return [self.start.name_of(path) for path in dict.fromkeys(paths) if path != file.path]
