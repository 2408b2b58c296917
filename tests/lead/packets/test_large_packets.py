"""Tasks and packets come out the same, however many rows are written or kept at a time."""

import sqlite3
from contextlib import closing

from studies import make_study, output_items, output_settings

from annotator.store import packet_writer, row_batches, sent_contents
from annotator.store.key import units


def packets_of_a_new_study(folder):
    """Return the rows of each rater's tasks and contents, without the random ids."""
    folder.mkdir()
    with make_study(folder, output_settings(), output_items(15), "r1,r2") as study:
        study.post.send(folder / "out")
    packets = []
    for rater in ("r1", "r2"):
        with closing(sqlite3.connect(folder / "out" / f"{rater}.packet")) as packet:
            tasks = packet.execute("SELECT position, fields, slots FROM tasks ORDER BY rowid").fetchall()
            packets.append((tasks, packet.execute("SELECT id, body FROM contents").fetchall()))
    return packets


def test_small_batches_and_a_full_cache_give_the_same_packets(tmp_path, monkeypatch):
    at_once = packets_of_a_new_study(tmp_path / "at once")
    monkeypatch.setattr(row_batches, "SIZE", 4)
    monkeypatch.setattr(units, "_AT_ONCE", 7)
    monkeypatch.setattr(packet_writer, "_TASKS_AT_ONCE", 6)
    monkeypatch.setattr(sent_contents, "_MOST_KEPT", 1)

    in_batches = packets_of_a_new_study(tmp_path / "in batches")

    assert in_batches == at_once
    assert [(len(tasks), len(contents)) for tasks, contents in in_batches] == [(15, 45), (15, 45)]
