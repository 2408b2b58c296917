"""Random sequences of sending, rating and collecting, with restores, copies of the study and renames that fail.

Whatever happens, each judgment that a rater was told is saved reaches the study or is counted under their name, and
each task that is sent reaches its rater.
"""

import random
import shutil
from collections import Counter
from contextlib import closing
from inspect import signature
from itertools import count
from typing import NamedTuple

import pytest
from disks import failing_renames
from studies import add_items, make_study, text_items, text_settings

import annotator
from annotator import FileError, InputError, Packet, Study

# r1 works in the folder that the lead writes to. r2 saves each file from a mail, over any of the same name.
RATERS = ["r1", "r2"]


class Submitted(NamedTuple):
    task: str
    option: str
    guideline: str


class Job:
    """A study with two simulated raters. It keeps what each of them was told is saved."""

    def __init__(self, folder, met):
        self.folder = folder
        self.met = met
        self.numbers = count(100)
        self.study = make_study(self.folder, text_settings(), text_items(4), RATERS)
        self.backups = [self.study.backups.make().path]
        self.copies = []
        self.went_back = False
        self.went_on_in_a_copy = False
        self.homes = {"r1": self.folder / "shared", "r2": self.folder / "downloads"}
        self.homes["r2"].mkdir()
        self.acknowledged = {name: {} for name in RATERS}  # Each judgment by its unique note, oldest first.
        for name in RATERS:
            self.deliver(name, update=False)

    def own_packet(self, name):
        return self.homes[name] / f"{name}.packet"

    def outbox(self, name):
        return self.homes[name] if name == "r1" else self.folder / f"mail-{next(self.numbers)}"

    def open_all(self, name, paths):
        for path in paths:
            if name == "r2":
                path = shutil.copy(path, self.homes[name])
            with Packet.open(path) as packet:
                assert packet.path == self.own_packet(name)

    def deliver(self, name, *, update):
        self.open_or_ask_again(name, self.study.post.send(self.outbox(name), rater=name, update=update).paths)

    def open_or_ask_again(self, name, paths):
        """Where an update does not fit, the rater asks for a whole packet."""
        try:
            self.open_all(name, paths)
        except InputError as error:
            assert self.went_back
            assert "nothing was changed" in str(error)
            self.open_all(name, self.study.post.send(self.outbox(name), rater=name).paths)

    def submit(self, packet, task):
        note = f"note {next(self.numbers)}"
        newest_option = packet.form.questions["label"].options[-1].value
        packet.submit(task, {"label": newest_option}, note=note)
        self.acknowledged[packet.rater][note] = Submitted(task.id, newest_option, packet.guideline.text)

    def check_tasks_arrived(self, name):
        with Packet.open(self.own_packet(name)) as packet:
            in_study = self.study.rate_as(name)
            held = {task.id for task in packet.tasks(include_done=True)}
            assert {task.id for task in in_study.tasks()} <= held
            if not self.went_on_in_a_copy:  # The tasks of its original stay, since that may still be in use.
                assert {task.id for task in packet.tasks()} <= {task.id for task in in_study.tasks(include_done=True)}
            assert packet.guideline == self.study.guideline
            assert packet.form.questions["label"].options == self.study.form.questions["label"].options

    def go_on_in(self, path):
        self.study.close()
        self.study = Study.open(path)

    def add_and_assign(self):
        add_items(self.study, text_items(1, next(self.numbers)))
        self.study.assign()

    def publish_a_guideline(self):
        self.study.publish_guideline(f"Guideline {next(self.numbers)}")

    def add_an_option(self):
        changed = self.study.settings
        changed["questions"][0]["options"].append(f"option {next(self.numbers)}")
        self.study.configure(changed)

    def exclude_or_include(self, item, excluded):
        if excluded:
            self.study.exclude(item, reason="Broken.")
        else:
            self.study.include(item)
        self.study.assign()

    def send(self, name, update):
        self.deliver(name, update=update)
        self.check_tasks_arrived(name)

    def send_while_a_rater_works(self, update):
        self.add_and_assign()
        with Packet.open(self.own_packet("r1")) as packet:
            tasks = list(packet.tasks(include_done=True))
            with self.study.together():  # The files are written inside, and take their places at the end.
                sent = self.study.post.send(self.homes["r1"], rater="r1", update=update)
                self.submit(packet, tasks[-1])
            self.submit(packet, tasks[0])
        if update or self.went_back:  # Or else it joins her packet by itself, when she next opens that.
            self.open_or_ask_again("r1", sent.paths)

    def fail_to_send_and_try_again(self, name, update):
        self.add_and_assign()
        before = self.study.post.delivered()
        with failing_renames(".packet"), pytest.raises(FileError, match="still unsent"):
            self.study.post.send(self.outbox(name), rater=name, update=update)
        assert self.study.post.delivered() == before
        self.send(name, update=True)

    def rate(self, name, revising):
        with Packet.open(self.own_packet(name)) as packet:
            for task in list(packet.tasks(include_done=revising))[-3:]:
                self.submit(packet, task)

    def change_send_and_rate(self, name, update):
        self.add_and_assign()
        self.publish_a_guideline()
        self.send(name, update)
        self.rate(name, revising=False)

    def collect(self, name, as_return):
        with Packet.open(self.own_packet(name)) as packet:
            path = packet.write_return(self.folder) if as_return else packet.path
        (receipt,) = self.study.collect(path).receipts
        stored = {row["note"]: row for row in self.study.rows("judgments", history=True) if row["rater"] == name}
        assert receipt.refusal is None
        assert receipt.rater == name
        assert stored.keys() <= self.acknowledged[name].keys()
        assert receipt.unusable == len(self.acknowledged[name].keys() - stored.keys())
        assert self.went_back or not receipt.unusable
        assert receipt.older_copy or not receipt.unusable
        assert not receipt.second_copy
        self.check_that_all_that_fits_was_taken(name, stored)
        texts = {guideline.version: guideline.text for guideline in self.study.guidelines()}
        for note, row in stored.items():
            if row["guideline_version"] is None:
                assert self.went_back
                self.met["unknown guideline"] += 1
            else:
                assert texts[row["guideline_version"]] == self.acknowledged[name][note].guideline
        self.met["unusable"] += receipt.unusable
        self.met["taken in part"] += bool(receipt.unusable and receipt.new)

    def check_that_all_that_fits_was_taken(self, name, stored):
        own_tasks = {task.id for task in self.study.rate_as(name).tasks(include_done=True)}
        options = {option.value for option in self.study.form.questions["label"].options}
        latest = {judgment.task: (note, judgment) for note, judgment in self.acknowledged[name].items()}
        for note, judgment in latest.values():
            assert note in stored or judgment.task not in own_tasks or judgment.option not in options

    def back_up(self):
        self.backups.append(self.study.backups.make().path)

    def lose_the_study_and_restore_its_newest_backup(self):
        if not self.study.backups.list():
            return
        self.go_on_in(annotator.restore(self.study.path, self.folder / f"{next(self.numbers)}.study"))
        self.met["newest restored"] += not self.went_back

    def restore_an_older_backup(self, choice):
        backup = self.backups[choice % len(self.backups)]
        self.go_on_in(annotator.restore(backup, self.folder / f"{next(self.numbers)}.study"))
        self.went_back = True

    def copy_the_study(self):
        self.copies.append(shutil.copy(self.study.path, self.folder / f"{next(self.numbers)}.study"))

    def go_on_in_a_copy_and_collect_the_other(self, choice):
        if not self.copies:
            return
        left = self.study.path
        self.go_on_in(self.copies.pop(choice % len(self.copies)))
        self.went_back = True
        self.went_on_in_a_copy = True
        (receipt,) = self.study.collect(left).receipts
        with closing(Study.open(left)) as other:
            theirs = {row["note"]: row["rater"] for row in other.rows("judgments", history=True)}
        ours = {row["note"] for row in self.study.rows("judgments", history=True)}
        assert receipt.unusable_by == Counter(theirs[note] for note in theirs.keys() - ours)
        self.met["copy"] += 1


def run(folder, seed, met):
    chance = random.Random(seed)
    job = Job(folder, met)
    drawn = {
        "name": lambda: chance.choice(RATERS),
        "item": lambda: chance.choice(["q2", "q3", "q4"]),
        "choice": lambda: chance.randrange(100),
    }
    weights = {
        job.add_and_assign: 1,
        job.publish_a_guideline: 1,
        job.add_an_option: 1,
        job.exclude_or_include: 2,
        job.send: 3,
        job.send_while_a_rater_works: 1,
        job.fail_to_send_and_try_again: 1,
        job.rate: 3,
        job.change_send_and_rate: 3,
        job.collect: 3,
        job.back_up: 1,
        job.lose_the_study_and_restore_its_newest_backup: 1,
        job.restore_an_older_backup: 1,
        job.copy_the_study: 1,
        job.go_on_in_a_copy_and_collect_the_other: 1,
    }
    for step in chance.choices(list(weights), list(weights.values()), k=25):
        arguments = {name: drawn.get(name, lambda: chance.random() < 0.5)() for name in signature(step).parameters}
        print(step.__name__, arguments)  # Shown if the test fails.
        step(**arguments)
    for name in RATERS:
        job.send(name, update=True)
        job.collect(name, as_return=False)
    job.study.close()


def test_every_judgment_is_taken_or_counted_and_every_task_arrives(tmp_path):
    met = Counter()
    for seed in range(12):
        folder = tmp_path / str(seed)
        folder.mkdir()
        run(folder, seed, met)
    assert set(+met) == {"unusable", "taken in part", "unknown guideline", "newest restored", "copy"}
