"""Starts the window, or explains why it cannot start."""

import os

from ebbscope.app.cli.window_request import NoWindow, WindowRequest

from . import display


def launch(request: WindowRequest) -> None:
    # Or each of NumPy's threads for matrices, one to a core, waits busily for work that a start never has.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        import PySide6.QtWidgets  # noqa: F401
    except ImportError as error:
        raise NoWindow(display.why_no_window(str(error))) from error
    from . import application

    has_screen = application.start(offscreen=request.screenshot is not None)
    if request.lab and (request.screenshot or has_screen):
        # This brings pyqtgraph, which the main window's first paint should not wait for.
        from . import lab_application

        if request.screenshot:
            lab_application.save_picture(request.lab, request.screenshot)
        else:
            lab_application.run(request.lab)
    elif request.screenshot:
        application.save_picture(request, request.screenshot)
    elif has_screen:
        application.run(request)
    else:
        reason = display.why_no_window()
        if request.fallback_picture:
            reason += f"\n{application.try_picture(request, request.fallback_picture)}"
        raise NoWindow(reason)


def show_failure(text: str) -> None:
    from PySide6.QtCore import Qt
    from PySide6.QtWidgets import QMessageBox

    from . import application

    if application.start(offscreen=False):
        box = QMessageBox(QMessageBox.Icon.Warning, "Ebbscope", text)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.exec()
