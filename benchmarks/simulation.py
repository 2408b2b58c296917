"""Simulated raters with a known truth work through real studies and packets: are warnings, savings and audits right?

python benchmarks/simulation.py [SEEDS] [ITEMS]
"""

import random
import shutil
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev

import pandas as pd

from annotator import Packet, Study

SYSTEMS = ("model-x", "model-y")
# How often each errs on an item of middling difficulty.
HONEST = {f"honest-{n}": slips for n, slips in enumerate((0.05, 0.07, 0.09, 0.11, 0.13, 0.15), 1)}
CARELESS = "careless"
BIASED = "slot-biased"
TEAM = [*HONEST, CARELESS, BIASED]
CHECKS = {"gold_rate": 0.15, "repeat_rate": 0.05}
TIE_BREAKS = {"overlap": 2, "on_disagreement": "extra_rater"}
THREE_EACH = {"overlap": 3, "on_disagreement": "merge"}


class World:
    """Pairs of outputs, of which the better is the longer three times in four. Hard items are hard for everyone."""

    def __init__(self, seed, size):
        self.seed = seed
        self.chance = random.Random(seed)
        self.truth = {}
        self.hardness = {}
        self.items = []
        for name in (f"q{n}" for n in range(size)):
            best = self.truth[name] = SYSTEMS[self.chance.random() < 0.4]
            self.hardness[name] = self.chance.choice((0.25, 0.25, 1, 2.5))
            best_is_longer = self.chance.random() < 0.75
            outputs = {one: one[-1] + " word" * (20 if (one == best) == best_is_longer else 10) for one in SYSTEMS}
            gold = {"gold": {"better": best}} if len(self.items) < size // 10 else {}
            self.items.append({"id": name, "prompt": name, "outputs": outputs, **gold})

    def right_slot(self, shown):
        return next(slot for slot, text in shown.outputs.items() if text[0] == self.truth[shown.fields["prompt"]][-1])

    def answer(self, rater, task):
        """The careless one guesses 4 times in 5; the biased one presses A 3 times in 5. Else they are honest."""
        if rater == CARELESS and self.chance.random() < 0.8:
            return self.chance.choice("AB")
        if rater == BIASED and self.chance.random() < 0.6:
            return "A"
        errs = self.chance.random() < HONEST.get(rater, 0.1) * self.hardness[task.fields["prompt"]]
        return "AB"["AB".index(self.right_slot(task)) ^ errs]

    def study(self, path, team, plan, *, by_file=False):
        settings = {
            "title": "Simulated",
            "fields": [{"name": "prompt"}],
            "outputs": {"kind": "text", "show": "pair"},
            "questions": [{"name": "better", "type": "pairwise"}],
            "plan": plan,
        }
        study = Study.create(path, settings, guideline="Pick the better.", seed=self.seed)
        study.add(pd.DataFrame(self.items))
        study.checks.accept_leaks()  # The simulated raters know an output's system by its first letter.
        self.work(study, team, by_file=by_file)
        return study

    def rate(self, packet):
        """All work at one pace, so time gives no one away."""
        for task in packet.tasks():
            packet.submit(task, {"better": self.answer(packet.rater, task)}, seconds=self.chance.lognormvariate(3, 0.5))

    def work(self, study, team, *, by_file=False):
        """Until nothing is due. Packets go out and come back as files, or are rated straight into the study."""
        while any(study.assign(team).given.values()):
            if by_file:
                with tempfile.TemporaryDirectory() as folder:
                    for path in study.packets(folder):
                        with Packet.open(path) as packet:
                            self.rate(packet)
                    study.collect(folder)
            else:
                with study.together():
                    for rater in team:
                        self.rate(study.rate_as(rater))

    def error(self, labels):
        return fmean(value != self.truth[item] for item, value in labels.items())


@dataclass(frozen=True)
class Run:
    warned: dict  # The traits, by rater.
    judgments: int  # Without hidden gold and repeats.
    alpha: float
    labels: dict
    error: float


def observe(world, study):
    warned = {one.name: {sign.trait for sign in one.warnings} for one in study.panel.reports() if one.warnings}
    labels = {row["item"]: row["value"] for row in study.rows("labels")}
    judgments = sum(row["purpose"] in ("planned", "tie_break") for row in study.rows("judgments"))
    return Run(warned, judgments, study.measure()[0].alpha, labels, world.error(labels))


def change_plan(study, **plan):
    study.configure(study.settings | {"plan": study.settings["plan"] | plan})


def audited(world, study):
    """The interval from an expert who knows the truth, and checks a quarter of the settled units."""
    change_plan(study, audit_rate=0.25)
    with study.together():
        for case in study.experts.docket("expert"):
            study.experts.answer(case, {"better": world.right_slot(case)}, by="expert")
            study.experts.confirm(case, by="expert")
    return study.experts.audit().overall.interval


def with_tie_breaks(world, folder, *, by_file=True):
    """The run, the labels once every unit has had its third judgment after all, and the audit's interval."""
    with world.study(folder / "ties.study", TEAM, TIE_BREAKS | CHECKS, by_file=by_file) as study:
        run = observe(world, study)
    with Study.open(shutil.copy(study.path, folder / "filled.study")) as filled:
        change_plan(filled, **THREE_EACH)
        world.work(filled, TEAM)
        labels = {row["item"]: row["value"] for row in filled.rows("labels")}
    with Study.open(study.path) as study:
        return run, labels, audited(world, study)


def plain(world, path, team, plan):
    with world.study(path, team, plan) as study:
        return observe(world, study)


def trial(seed, size):
    world = World(seed, size)
    with tempfile.TemporaryDirectory() as folder:
        run, filled, (low, high) = with_tie_breaks(world, Path(folder))
        three = plain(world, Path(folder, "three.study"), TEAM, THREE_EACH)
        honest = plain(world, Path(folder, "honest.study"), list(HONEST), TIE_BREAKS | CHECKS)
    print(f"seed {seed}: {[sorted(one.warned) for one in (run, three, honest)]}", file=sys.stderr)
    same = fmean(filled[item] == value for item, value in run.labels.items())
    return run, three, honest, same, low <= run.error <= high


def main(wanted=50, size=480):
    """Ctrl+C gives the figures of the seeds that are done."""
    trials = []
    with suppress(KeyboardInterrupt):
        for seed in range(wanted):
            trials.append(trial(seed, size))
    if (seeds := len(trials)) < 2:
        sys.exit("The figures need two seeds or more.")
    ties, threes, honest, same, covered = zip(*trials, strict=True)
    print(f"{seeds} seeds of {size} items\n")
    print(f"{'':24}{'careless':>9}{'slot A':>8}{'honest':>8}{'judgments':>11}{'right':>8}{'alpha':>8}")
    for name, runs in (("tie-breaks, gold", ties), ("three each, no gold", threes), ("honest raters only", honest)):
        print(
            f"{name:24}{sum(CARELESS in one.warned for one in runs):9}"
            f"{sum('slot_a' in one.warned.get(BIASED, ()) for one in runs):8}"
            f"{sum(bool(HONEST.keys() & one.warned) for one in runs):8}"
            f"{fmean(one.judgments for one in runs) / size:11.2f}"
            f"{1 - fmean(one.error for one in runs):8.1%}{fmean(one.alpha for one in runs):8.3f}"
        )
    savings = [1 - a.judgments / b.judgments for a, b in zip(ties, threes, strict=True)]
    print(f"\nJudgments saved: {fmean(savings):.1%}, from {min(savings):.1%} to {max(savings):.1%}")
    print(f"Labels that a third judgment on every unit left as they were: {fmean(same):.1%}")
    for name in ("alpha", "error"):
        gaps = [getattr(a, name) - getattr(b, name) for a, b in zip(ties, threes, strict=True)]
        print(
            f"{name.capitalize()}, tie-breaks less three each: {fmean(gaps):+.4f} ± {2 * stdev(gaps) / seeds**0.5:.4f}"
        )
    print(f"The audit's interval held the true error in {sum(covered)} of {seeds}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
