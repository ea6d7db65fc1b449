"""What lets the same tests run on Linux, macOS and Windows."""

import inspect
import os
import stat
import sys
from pathlib import Path

import pytest

IS_WINDOWS = sys.platform == "win32"

replaces_open_files = pytest.mark.skipif(IS_WINDOWS, reason="Windows cannot replace, move or delete an open database")


def _with_defaults_in_tests(method, **defaults):
    def call(*arguments, **options):
        is_product = inspect.currentframe().f_back.f_globals["__name__"].startswith("ebbscope.")
        given = inspect.signature(method).bind(*arguments, **options).arguments
        return method(**(given if is_product else defaults | given))

    return call


def write_text_as_on_linux(patch):
    """A test means its text exactly. Windows would write it in the system's code page, and turn LF into CRLF."""
    patch.setattr(Path, "write_text", _with_defaults_in_tests(Path.write_text, encoding="utf-8", newline="\n"))
    patch.setattr(Path, "read_text", _with_defaults_in_tests(Path.read_text, encoding="utf-8"))


def skip_at_symbolic_links_if_missing(patch, folder):
    """Windows lets only an administrator make them, unless Developer Mode is on."""

    def skip(*_, **__):
        pytest.skip("this user cannot make symbolic links")

    try:
        (folder / "link").symlink_to(folder)
        (folder / "link").readlink()
    except OSError:
        patch.setattr(os, "symlink", skip)


def are_private(paths):
    """Whether there are files, and only their owner may use them. Windows has no permission bits to look at."""
    modes = {stat.S_IMODE(path.stat().st_mode) for path in paths}
    return bool(modes) if IS_WINDOWS else modes == {0o600}
