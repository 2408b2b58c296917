"""Builds small studies on real files."""

import csv
import json

import numpy as np
import soundfile
from PIL import Image

from annotator import Study
from annotator.model.settings_reader import Section
from annotator.questions import TYPES

LABEL = {"name": "label", "type": "choice", "options": ["cat", "dog", "bird"]}
SCORE = {"name": "score", "type": "scale", "min": 1, "max": 5}
BETTER = {"name": "better", "type": "pairwise", "prompt": "Which answer is better?"}
CORRECT = {"name": "correct", "type": "choice", "about": "output", "options": ["yes", "no"]}
SYSTEMS = ("model-x", "model-y")


def text_settings(*questions, **plan):
    """One field, `text`, and no outputs. Keywords go into the plan."""
    return {"title": "Texts", "fields": [{"name": "text"}], "questions": list(questions or [LABEL]), "plan": plan}


def output_settings(*questions, outputs=None, **plan):
    """One field, `prompt`, and outputs in pairs unless `outputs` says otherwise. Keywords go into the plan."""
    return {
        "title": "Answers",
        "fields": [{"name": "prompt", "kind": "markdown"}],
        "outputs": {"kind": "markdown", "show": "pair", **(outputs or {})},
        "questions": list(questions or [BETTER]),
        "plan": plan,
    }


def text_items(count, start=1):
    """Items q1, q2, … whose texts are "Text 1", "Text 2", …"""
    return [{"id": f"q{n}", "text": f"Text {n}"} for n in range(start, start + count)]


def output_items(count, systems=SYSTEMS, start=1):
    """Items q1, q2, … whose outputs end in their system's last letter, so that a test can tell them apart."""
    return [
        {"id": f"q{n}", "prompt": f"Prompt {n}", "outputs": {one: f"Answer {n} by {one[-1]}" for one in systems}}
        for n in range(start, start + count)
    ]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as out:
        csv.writer(out).writerows(rows)
    return path


def make_study(folder, settings, items=(), raters=(), *, name="test", guideline="# Guideline\n", seed=1, leaky=False):
    """An open study at `folder/NAME.study`, with tasks given out if raters are named. Media paths start at `folder`.

    A `leaky` one has outputs that give their systems away, which is accepted.
    """
    study = Study.create(folder / f"{name}.study", settings, guideline=guideline, seed=seed)
    if items:
        add_items(study, items)
    if leaky:
        study.checks.accept_leaks()
    if raters:
        study.assign(raters)
    return study


def add_items(study, items, **options):
    return study.add(write_jsonl(study.path.with_suffix(".items.jsonl"), items), **options)


def slot_of(shown, system):
    """The slot in which a task or a case shows a system's output from `output_items`."""
    return next(slot for slot, text in shown.outputs.items() if text.endswith(f" by {system[-1]}"))


def rate(packet, answers, **options):
    """Submits every task that is left. `answers` is a mapping, or a function from a task to one."""
    for task in packet.tasks():
        packet.submit(task, answers(task) if callable(answers) else answers, **options)


def judged_study(folder, settings, *answers):
    """One text item, judged by r1, r2, … in turn with these answers."""
    raters = [f"r{n}" for n in range(1, len(answers) + 1)]
    settings = settings | {"plan": {"overlap": len(answers)} | settings["plan"]}
    study = make_study(folder, settings, text_items(1), raters)
    for rater, given in zip(raters, answers, strict=True):
        rate(study.rate_as(rater), given)
    return study


def labels_of(study):
    """Each label's value and status, in the order of the export."""
    return [(row["value"], row["status"]) for row in study.rows("labels")]


def question_of(**settings):
    """A question alone, with no study."""
    return TYPES[settings["type"]](Section({"name": "q", **settings}, "test"))


def write_medium(folder, kind, name, shade=0):
    """The name of a new image of 60 by 40 pixels, or of a clip of noise that lasts 2 s."""
    if kind == "image":
        Image.new("RGB", (60, 40), (shade, 0, 0)).save(folder / f"{name}.png")
        return f"{name}.png"
    soundfile.write(folder / f"{name}.wav", np.random.default_rng(shade).uniform(-0.3, 0.3, 16_000), 8000)
    return f"{name}.wav"
