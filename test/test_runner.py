from collections import namedtuple
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from cabin_monitor.core.runner import Runner
from cabin_monitor.core.stage import Stage
from cabin_monitor.core.stamps import SECOND
from cabin_monitor.core.synchronizer import DeadlineSynchronizer

MS = SECOND // 1000
LATENESS = {"camera": 100 * MS, "strap": 2000 * MS}
Seen = namedtuple("Seen", "what stamp")


class Echo(Stage):
    def receive(self, source, sample):
        return [Seen(source, sample.stamp)]

    def tick(self, now):
        return [Seen("tick", now)]

    def finish(self, now):
        return [Seen("finish", now)]


def started(at=0):
    runner = Runner(Echo, LATENESS, SECOND)
    runner.advance(at)
    return runner


def run(arrivals):
    runner, seen = started(), []
    for arrival, source, stamp in sorted(arrivals):
        seen += runner.advance(arrival) + runner.push(source, Seen(source, stamp))
    return seen + runner.advance(20 * SECOND)


@given(
    st.lists(st.tuples(st.sampled_from(list(LATENESS)), st.integers(0, 200), st.integers(0, 10)))
)
def test_arrival_order_is_irrelevant_within_the_lateness_bounds(samples):
    on_time = [(n * 50 * MS, source, n * 50 * MS) for source, n, _ in samples]
    jittered = [
        (n * 50 * MS + LATENESS[source] * tenths // 10, source, n * 50 * MS)
        for source, n, tenths in samples
    ]
    assert run(jittered) == run(on_time)
    assert len(run(jittered)) == len(samples) + 20


def test_a_slow_strap_does_not_hold_up_the_camera():
    runner = started(at=MS)
    runner.push("strap", Seen("strap", 100 * MS))
    runner.push("camera", Seen("camera", 200 * MS))
    assert runner.advance(301 * MS) == [Seen("camera", 200 * MS)]


def test_a_late_sample_is_counted_and_used_unless_a_newer_one_went_first():
    runner = started(at=5 * SECOND)
    assert runner.push("camera", Seen("camera", 4 * SECOND)) == [Seen("camera", 4 * SECOND)]
    assert runner.push("camera", Seen("camera", 3 * SECOND)) == []
    assert (runner.late["camera"], runner.dropped["camera"]) == (2, 1)


def test_samples_from_a_clock_far_ahead_do_not_pile_up():
    runner = started()
    runner.push("camera", Seen("camera", 3600 * SECOND))
    assert runner.dropped["camera"] == 1


def test_a_jump_back_ends_the_stage_and_starts_it_afresh():
    runner = started(at=50 * SECOND)
    assert runner.advance(10 * SECOND) == [Seen("finish", 50 * SECOND)]
    runner.push("camera", Seen("camera", 10 * SECOND))
    assert runner.advance(10_500 * MS) == [Seen("tick", 10 * SECOND), Seen("camera", 10 * SECOND)]


def test_a_leap_of_decades_costs_a_minute_of_ticks():
    assert len(started().advance(1_800_000_000 * SECOND)) == 60


def test_the_synchronizer_goes_on_when_an_input_dies_and_tells_its_age():
    synchronizer = DeadlineSynchronizer([SECOND, SECOND, SECOND], length=5 * SECOND)
    synchronizer.add(1, SECOND, "last words")
    for second in (18, 20, 19, 21, 3):
        synchronizer.add(0, second * SECOND, second)
    alive, dead, never = synchronizer.tick(20 * SECOND)
    assert (alive.present, alive.age, alive.samples) == (True, 0, (18, 19, 20))
    assert (dead.present, dead.age, dead.samples) == (False, 19 * SECOND, ())
    assert (never.present, never.age) == (False, None)


def test_the_synchronizer_forgets_on_a_jump_back():
    synchronizer = DeadlineSynchronizer([SECOND], length=5 * SECOND)
    synchronizer.add(0, 9 * SECOND, "first lap")
    synchronizer.tick(10 * SECOND)
    synchronizer.tick(0)
    assert synchronizer.tick(10 * SECOND)[0].samples == ()


def test_the_synchronizer_chains_like_a_message_filter():
    connections, heard = [], []
    upstream = SimpleNamespace(registerCallback=lambda *callback: connections.append(callback))
    synchronizer = DeadlineSynchronizer([SECOND], length=SECOND)
    synchronizer.connectInput([upstream])
    synchronizer.registerCallback(lambda slot, tag: heard.append((slot.samples, tag)), "extra")
    message = SimpleNamespace(header=SimpleNamespace(stamp=SimpleNamespace(sec=4, nanosec=5)))
    ((callback, index),) = connections
    callback(message, index)
    synchronizer.tick(5 * SECOND)
    assert heard == [((message,), "extra")]
