"""The entry point, and the only module that knows of the window."""

import sys
from collections.abc import Sequence

from .cli.running import run
from .opening import WindowRequest


def _show_window(request: WindowRequest) -> None:
    from ..ui.launch import launch

    launch(request)


def main(arguments: Sequence[str] | None = None) -> int:
    return run(sys.argv[1:] if arguments is None else arguments, _show_window)


if __name__ == "__main__":
    sys.exit(main())
