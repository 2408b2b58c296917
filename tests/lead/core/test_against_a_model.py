"""Random sequences of assign, rate, revise, collect, set aside and rule, against a model of a few dicts."""

import shutil
import tempfile
from itertools import count
from pathlib import Path

import krippendorff
import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from studies import make_study, text_items, text_settings

from annotator import Packet, Study

PEOPLE = ["r1", "r2", "r3", "r4"]
ITEMS = ["q1", "q2", "q3", "q4"]
VALUES = ["cat", "dog", "bird"]
people = st.sampled_from(PEOPLE)
values = st.sampled_from(VALUES)
STATUSES_MET = set()


class Job(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.numbers = count()
        self.study = make_study(self.folder, text_settings(), text_items(len(ITEMS)), PEOPLE[:3])
        self.team = PEOPLE[:3]
        self.aside = set()
        self.packets = {name: self._packet(name) for name in self.team}
        self.unsent = {name: {} for name in PEOPLE}  # By item: what their packet has, and the study lacks.
        self.answers = {item: {} for item in ITEMS}  # By rater.
        self.rulings = {}  # By item: the value, and the answers that its expert saw.

    def teardown(self):
        self.study.close()
        shutil.rmtree(self.folder)

    def _packet(self, name):
        return self.study.packet(name, self.folder / f"{next(self.numbers)}.packet")

    def votes(self, item):
        return {name: value for name, value in self.answers[item].items() if name not in self.aside}

    def label(self, item):
        votes = self.votes(item)
        if item in self.rulings:
            ruled, saw = self.rulings[item]
            stands = all(value == saw.get(name, ruled) for name, value in votes.items())
            return (ruled, "adjudicated") if stands else (None, "unresolved")
        if len(votes) < 2:
            return None, "pending"
        return (next(iter(votes.values())), "unanimous") if len(set(votes.values())) == 1 else (None, "unresolved")

    def disputed(self):
        return [item for item in ITEMS if self.label(item)[1] == "unresolved"]

    @rule(team=st.sets(people, min_size=2))
    def assign(self, team):
        if len(team := sorted(team - self.aside)) >= 2:
            self.study.assign(team)
            self.team = team
            for name in (one.name for one in self.study.status().raters if one.unsent):
                self.collect(name)
                self.packets[name] = self._packet(name)

    @rule(name=people, given=st.lists(values, min_size=1, max_size=4), revising=st.booleans())
    def rate_or_revise(self, name, given, revising):
        if name in self.packets:
            with Packet.open(self.packets[name]) as packet:
                tasks = list(packet.tasks(include_done=revising))
                assert len({task.fields["text"] for task in tasks}) == len(tasks)
                for task, value in zip(tasks, given, strict=False):
                    packet.submit(task, {"label": value})
                    self.unsent[name][task.fields["text"].replace("Text ", "q")] = value

    @rule(name=people)
    def collect(self, name):
        if name in self.packets:
            assert not self.study.collect(self.packets[name]).refused
            for item, value in self.unsent[name].items():
                self.answers[item][name] = value
            self.unsent[name] = {}

    @rule(given=st.lists(values, min_size=12, max_size=12))
    def everyone_rates_and_returns(self, given):
        for at, name in enumerate(PEOPLE):
            self.rate_or_revise(name, given[at * 2 : at * 2 + 4], False)
            self.collect(name)

    @rule()
    def collect_every_packet_that_there_ever_was(self):
        for name in PEOPLE:
            self.collect(name)
        assert self.study.collect(self.folder).new == 0

    @rule(name=people)
    def set_aside_or_take_back(self, name):
        if name in self.aside:
            self.study.panel.take_back(name)
            self.aside.remove(name)
        elif name in self.packets:
            self.study.panel.set_aside(name, reason="Simulated.")
            self.aside.add(name)

    @precondition(disputed)
    @rule(at=st.integers(0, 3), value=values)
    def rule_on_a_case(self, at, value):
        case = (cases := self.study.cases())[at % len(cases)]
        self.study.rule(case, {"label": value}, by="expert-1")
        self.rulings[case.item] = value, self.votes(case.item)

    @rule()
    def open_again(self):
        self.study.close()
        self.study = Study.open(self.study.path)

    @invariant()
    def labels_cases_and_judgments_are_the_models(self):
        labels = {row["item"]: (row["value"], row["status"]) for row in self.study.rows("labels")}
        assert labels == {item: self.label(item) for item in ITEMS}
        assert sorted(case.item for case in self.study.cases()) == self.disputed()
        assert self.study.status().cases == len(self.disputed())
        stored = sorted((row["item"], row["rater"], row["value"]) for row in self.study.rows("judgments"))
        assert stored == sorted((item, *one) for item in ITEMS for one in self.answers[item].items())
        STATUSES_MET.update((status, item in self.rulings) for item, (_, status) in labels.items())

    @invariant()
    def alpha_is_the_packages(self):
        counts = np.array([[list(self.votes(item).values()).count(value) for value in VALUES] for item in ITEMS])
        paired = counts[counts.sum(axis=1) > 1]
        (found,) = self.study.measure()
        assert (found.units, found.judgments) == (len(paired), paired.sum())
        if np.count_nonzero(paired.sum(axis=0)) > 1:
            assert found.alpha == pytest.approx(krippendorff.alpha(value_counts=counts, level_of_measurement="nominal"))
        else:
            assert found.alpha is None


def test_a_study_does_what_the_model_does(small_cache_blocks):
    how = settings(
        max_examples=25,
        stateful_step_count=30,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Job, settings=how)
    assert {("unanimous", False), ("unresolved", False), ("adjudicated", True), ("unresolved", True)} <= STATUSES_MET
