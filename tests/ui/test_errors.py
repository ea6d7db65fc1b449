import threading

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QPushButton

from ebbscope.app.main import main_without_console
from ebbscope.models.backends import mounts
from ebbscope.ui.main.error_reports import reporting_errors
from ebbscope.ui.widgets.text_dialog import TextDialog
from support.platforms import IS_WINDOWS
from support.processes import run


def test_an_unexpected_error_gives_one_report_and_the_window_goes_on(user, notes, home, monkeypatch):
    secret = "ghp_" + "a1B2c3" * 6
    user.open(notes.path)

    def fail(*_):
        raise KeyError(f"<b>{secret}</b> at postgresql://me:hunter2@db.invalid/x")

    with reporting_errors(user.window, user.window.theme), monkeypatch.context() as patch:
        patch.setattr(user.tab.session.store, "detail", fail)
        user.select("Middling note")
        user.select("Old atom")
        (copy,) = (it for it in user.dialog().findChildren(QPushButton) if it.text() == "Copy the report")
        user.click(copy)
        report = QApplication.clipboard().text()
        assert ("KeyError" in report, secret in report, "hunter2" in report) == (True, False, False)
        assert (home / "errors.log").read_text(encoding="utf-8") == f"{report}\n"
        (thread := threading.Thread(target=lambda: 1 / 0)).start()
        thread.join()
        user.wait_for(lambda: "ZeroDivisionError" in (home / "errors.log").read_text(encoding="utf-8"))
    user.select("Middling note")
    assert user.inspector().startswith("Middling note")


@pytest.mark.skipif(IS_WINDOWS, reason="Windows has no table of mounts")
def test_a_store_on_a_network_mount_is_read_only_until_the_user_trusts_it(user, notes, tmp_path, monkeypatch, capsys):
    lines = [
        "/dev/a / ext4 rw",
        f"server:/x {tmp_path} nfs4 rw",
        f"/dev/b {tmp_path}-not ext4 rw",
        r"c /a\040b cifs rw",
    ]
    (table := tmp_path / "mounts").write_text("\n".join(lines))
    monkeypatch.setattr(mounts, "LINUX_TABLE", table)
    monkeypatch.setattr(mounts.sys, "platform", "linux")
    assert [mounts.shared_file_system(tmp_path / it) for it in ("/a b/c.db", "/a bc", "x")] == ["cifs", "", "nfs4"]
    refused = run(capsys, "prune", notes.path, "--apply")
    assert (refused.status, "nfs4" in refused.err, "EBBSCOPE_TRUST_LOCKS" in refused.err) == (1, True, True)
    user.open(notes.path)
    assert ("nfs4" in user.banner(), user.tool("prune").isEnabled()) == (True, False)
    user.click(user.page.banner.offer)
    user.wait_for(user.tool("prune").isEnabled)
    monkeypatch.setenv("EBBSCOPE_TRUST_LOCKS", "1")
    trusted = run(capsys, "prune", notes.path, "--apply")
    assert (trusted.status, "nfs4" in trusted.err) == (0, True)


def test_without_a_console_a_failure_is_told_in_a_box(qapp, tmp_path, monkeypatch):
    told = []

    def read():
        told.append((box := QApplication.activeModalWidget()).text())
        box.accept()

    with monkeypatch.context() as patch:
        patch.setattr("sys.stdout", None)
        patch.setattr("sys.stderr", None)
        QTimer.singleShot(0, read)
        assert main_without_console([str(tmp_path / "missing.db")]) == 1
    assert told == [f"{tmp_path / 'missing.db'} does not exist."]


def test_a_dialog_keeps_qts_placeholder_in_its_title(user):
    TextDialog(user.window, user.window.theme, "rules[*].md", []).open()
    assert user.dialog().windowHandle().title() == "rules[*].md"
