from cabin_monitor.core.stamps import SECOND
from cabin_monitor.vision.yawns import Yawns

STEP = SECOND // 10


def longest_yawn(*stretches):
    """Each stretch is (seconds, lip gap or None behind something, eyes closed)."""
    yawns = Yawns(wide_above=0.35)
    frames = [rest for seconds, *rest in stretches for _ in range(round(seconds * 10))]
    return max(
        yawns.update(n * STEP, STEP, gap, covered=gap is None, eyes_closed=closed) or 0
        for n, (gap, closed) in enumerate(frames)
    )


def test_a_hand_over_a_wide_mouth_does_not_end_the_yawn():
    assert longest_yawn((0.6, 0.6, False), (2, None, False), (1, 0, False)) == 2.5


def test_a_yawn_covered_before_it_widens_shows_in_the_eyes():
    assert longest_yawn((0.3, 0.2, False), (2.3, None, True), (1, 0, False)) == 2.5


def test_drinking_is_no_yawn():
    assert longest_yawn((0.3, 0.2, False), (4, None, False), (1, 0, False)) == 0


def test_a_hand_that_stays_does_not_make_an_endless_yawn():
    assert longest_yawn((1, 0.6, False), (60, None, False)) <= 4


def test_a_yawn_in_the_middle_of_a_sentence_is_found():
    assert 3 <= longest_yawn((6, 0.2, False), (3, 0.6, False), (1, 0, False)) <= 4


def test_a_sleeper_in_a_face_mask_does_not_yawn():
    assert longest_yawn((10, None, True)) == 0
