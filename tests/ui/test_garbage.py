import gc
import weakref

from ebbscope.ui.main import application


class Cycle:
    def __init__(self):
        self.itself = self


def test_the_objects_of_a_load_are_not_walked_and_later_garbage_is_still_collected(qtbot, monkeypatch):
    monkeypatch.setattr(application, "_COLLECT_MILLISECONDS", 5)
    loads = ["store"]
    with application.ready_for_workers(lambda: bool(loads)):
        records = [[number] for number in range(30_000)]
        qtbot.waitUntil(lambda: not any(found is records[-1] for found in gc.get_objects()))
        loads.clear()
        qtbot.wait(50)
        garbage = [weakref.ref(Cycle()) for _ in range(30_000)]
        qtbot.waitUntil(lambda: garbage[0]() is None)
