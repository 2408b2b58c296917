"""Work that is cancelled, at any of the places where it can be, leaves nothing half done."""

import itertools
import sqlite3
from contextlib import closing

import pytest
from studies import make_study, rate, text_items, text_settings, write_csv, write_jsonl

from annotator import Packet, Study
from annotator.base.progress import Cancelled, Watch


class Countdown(Watch):
    """Cancels once the work has asked so many times whether to go on."""

    def __init__(self, times):
        super().__init__()
        asked = itertools.count()
        self._cancelled.is_set = lambda: next(asked) > times


def cancelled(work, times):
    try:
        with Countdown(times).watching():
            work()
    except Cancelled:
        return True
    return False


def state(study):
    with closing(sqlite3.connect(study.path)) as database:
        return list(database.iterdump()), sorted(study.path.parent.rglob("*"))


def send(study, folder):
    with study.together():
        study.assign(["r1", "r2", "r3"])
        study.packets(folder / "new" / "out")
        study.status()


def build(_, folder):
    with Study.building(folder / "new.study", text_settings()) as study:
        study.add(folder / "more.jsonl")
        study.assign(["r1", "r2"])


WORK = {
    "add": lambda study, folder: study.add(folder / "more.jsonl", folder / "more.jsonl"),
    "assign": lambda study, _: study.assign(["r1", "r2", "r3"]),
    "packets": lambda study, folder: study.packets(folder / "out"),
    "import": lambda study, folder: study.import_judgments(folder / "votes.csv"),
    "export": lambda study, folder: study.export("items", folder / "out" / "items.csv"),
    "send": send,
    "build": build,
}


@pytest.mark.parametrize("name", WORK)
def test_cancelled_work_leaves_the_study_and_its_folder_as_they_were(tmp_path, name):
    study = make_study(tmp_path, text_settings(), text_items(3), ["r1", "r2"])
    write_jsonl(tmp_path / "more.jsonl", text_items(3, start=4))
    write_csv(tmp_path / "votes.csv", [("item", "rater", "label"), ("q1", "old", "cat"), ("q2", "old", "dog")])
    before = state(study)
    times = 0
    while cancelled(lambda: WORK[name](study, tmp_path), times):
        assert state(study) == before
        times += 1
    assert times > 1
    assert state(study) != before


def test_a_cancelled_collect_keeps_whole_packets_only(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(3), ["r1", "r2"])
    for path in study.packets(tmp_path / "out"):
        with Packet.open(path) as packet:
            rate(packet, {"label": "cat"})
    held = set()
    times = 0
    while cancelled(lambda: study.collect(tmp_path / "out"), times):
        held.add(len(study.judgments()))
        times += 1
    assert (held, len(study.judgments())) == ({0, 3}, 6)
