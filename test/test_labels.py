from pathlib import Path

import pytest

from cabin_monitor.core.errors import InputError
from cabin_monitor.replay.labels import Labels, drive_names
from cabin_monitor.training import examples
from signals import label_rows, write_labels

DRIVES = [Path("a/drive.mcap"), Path("b/drive.mcap"), Path("c/monday.csv.gz")]


def read(folder, text, drives=DRIVES[:1]):
    (folder / "labels.csv").write_text(text, "utf-8")
    rows = Labels(folder / "labels.csv", drives).of_drive(drives[0], ["driver", "rear_left"], 5000)
    return [row[1:6] for row in rows]


@pytest.mark.parametrize(
    "text",
    [
        "seat,start,end,label,person\nrear_left,1.5,90,car_sick,Ann\n",
        "\ufeffMy labels\n\nSeat;Start (s);End (s);Label;Person\r\n\r\n"
        "Rear Left;1,5;90;Car sick;Ann;\r\n",
        "person\tlabel\tseat\tstart_s\tend_s\nAnn \tCAR-SICK\trear_left\t0:01.5\t00:01:30\n",
    ],
)
def test_labels_read_the_same_however_they_were_saved(tmp_path, text):
    assert read(tmp_path, text) == [("rear_left", 1.5, 90, "car_sick", "Ann")]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("boot,0,30,normal,Ann", "line 3: 'boot' is none of the drive's seats"),
        ("driver,50,40,normal,Ann", "line 3: the interval needs"),
        ("driver,1700000000,1700000030,normal,Ann", "line 3: it starts at"),
        ("driver,1:05,2:00,normal,Ann", "line 3: '1:05'.*write HH:MM:SS"),
        ('driver,"1,200","1,260",normal,Ann', "line 3: the mark in '1,200'"),
    ],
)
def test_a_row_that_cannot_be_right_is_named(tmp_path, row, complaint):
    with pytest.raises(InputError, match=complaint):
        read(tmp_path, f"seat,start,end,label,person\ndriver,0,10,normal,Ann\n{row}\n")


def test_labels_that_overlap_name_both_rows(tmp_path):
    path = write_labels(tmp_path / "l.csv", ["a,driver,0,60,normal,Ann", "A,Driver,50,70,ill,ann"])
    with pytest.raises(InputError, match="line 3: it overlaps line 2"):
        examples.classes_in(Labels(path, DRIVES))


def test_a_class_that_only_one_person_shows_is_named(tmp_path):
    rows = [*label_rows("a", "Ann", "faint"), "b,driver,0,60,normal,Bo", "b,driver,60,90,faint,ANN"]
    labels = Labels(write_labels(tmp_path / "l.csv", rows), DRIVES)
    with pytest.raises(InputError, match="class 'faint' has one person, Ann"):
        examples.require_two_persons(labels, examples.classes_in(labels))


def test_drives_go_by_their_shortest_clear_names(tmp_path):
    assert list(drive_names(DRIVES).values()) == ["a", "b", "monday"]
    with pytest.raises(InputError, match=r"'drive\.mcap' names several"):
        Labels(write_labels(tmp_path / "l.csv", ["drive.mcap,driver,0,9,normal,Ann"]), DRIVES)
    with pytest.raises(InputError, match="needs a column 'drive'"):
        read(tmp_path, "seat,start,end,label\ndriver,0,9,normal\n", DRIVES)
