"""The demo's database stores: their simulated hosts, and what-ifs on all their odd rows."""

from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from ebbscope.models import instants, secrets
from ebbscope.models.errors import EbbscopeError
from ebbscope.models.formats import memento, own, wayneblacktea
from support import hooks
from support.times import DAY


@pytest.fixture(params=[wayneblacktea.FORMAT, memento.FORMAT, own.FORMAT], ids=lambda it: it.name)
def known(request):
    return request.param


def demo(known, folder):
    now = instants.now()
    return SimpleNamespace(path=known.write_demo(folder, now), now=now)


def test_it_writes_exactly_when_it_says_so_and_leaves_a_sound_store(known, tmp_path, drive):
    built = demo(known, tmp_path)
    app = drive(built)
    size = len(app.snapshot())
    for beat in [*range(14), *range(14)]:  # it may be stopped and started again
        token = app.session.store.token()
        said = known.act_as_host(built.path, beat, Random(beat))
        assert bool(said) == (app.session.store.token() != token)
    assert (len(app.snapshot()) >= size + 4, app.problems()) == (True, "")
    assert app.snapshot().created.max() <= instants.now()


def test_it_never_makes_a_store(known, tmp_path):
    with pytest.raises(EbbscopeError):
        [known.act_as_host(tmp_path / "gone.db", beat, Random(0)) for beat in range(2)]
    assert not list(tmp_path.iterdir())


def test_what_if_is_the_real_store_until_a_knob_moves(known, tmp_path, drive):
    app = drive(demo(known, tmp_path))
    real = app.snapshot()
    rows, times = np.arange(len(real)), app.at + np.array([-9, 0, 200]) * DAY

    def outlook(snapshot):
        moment = snapshot.moment(app.at)
        traces = (snapshot.trace(rows, times, replay) for replay in (False, True))
        return [moment.strength, *moment.due.values(), snapshot.upcoming(moment, rows).when, *traces]

    def is_real(snapshot):
        return all(np.array_equal(*pair, equal_nan=True) for pair in zip(outlook(snapshot), outlook(real), strict=True))

    assert is_real(real.what_if({knob.name: knob.value for knob in real.knobs()}))
    for knob in real.knobs():
        assert not is_real(real.what_if({knob.name: knob.most}))
        for other in (real.what_if({knob.name: value}) for value in (knob.least, knob.most)):
            np.testing.assert_array_equal(other.trace(rows, times, False)[:, 1], other.moment(app.at).strength)
            when = other.upcoming(other.moment(app.at), rows).when
            for row in np.flatnonzero(when < app.at + 3650 * DAY):
                assert any(due[row] for due in other.moment(int(when[row])).due.values())


def test_the_demo_holds_copies_and_one_fake_key(tmp_path, drive):
    texts = list(hooks.texts(drive(demo(wayneblacktea.FORMAT, tmp_path)), "contents").values())
    assert max(map(texts.count, texts)) == 4
    assert sum(len(secrets.find(text)) for text in texts) == 1
