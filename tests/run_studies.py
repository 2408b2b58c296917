"""Builds studies whose systems have several runs, or whose outputs have metadata."""

import json

from studies import make_study, output_settings, rate

SUCCESS = {
    "name": "success",
    "type": "choice",
    "about": "output",
    "prompt": "Did it succeed?",
    "options": ["yes", "no"],
    "good": ["yes"],
}
SIDE_EFFECT = SUCCESS | {"name": "side_effect", "prompt": "Did it do harm?", "good": ["no"]}


def add_outputs(study, outputs):
    """Adds outputs to known items, from a table. Each is an item, a system, a run, metadata and a text."""
    rows = [
        {"id": item, "system": system, "trial": run, "output": text} | metadata
        for item, system, run, metadata, text in outputs
    ]
    has_runs = any(row["trial"] != "" for row in rows)
    table = study.path.with_name("outputs.jsonl")
    table.write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    study.add(table, system_column="system", run_column="trial" if has_runs else None)


def run_study(folder, outputs, *questions, show="one", run_pairs=None, **plan):
    """A study of `outputs`, each an item, a system, a run and metadata. An output's text is its first three."""
    shown = {"show": show} | ({"run_pairs": run_pairs} if run_pairs else {})
    settings = output_settings(*(questions or [SUCCESS]), outputs=shown, **plan)
    names = dict.fromkeys(item for item, *_ in outputs)
    study = make_study(folder, settings, [{"id": name, "prompt": f"Task {name}"} for name in names])
    add_outputs(study, [(*output, " ".join(map(str, output[:3])).strip()) for output in outputs])
    study.checks.accept_leaks()
    return study


def judge_outputs(study, answer, raters=("r1", "r2")):
    """Has each rater give `answer(rater, item, system, run)` as the success of each output."""
    study.assign(list(raters))
    for rater in raters:

        def answers(task, rater=rater):
            success = {slot: answer(rater, *text.split()) for slot, text in task.outputs.items()}
            others = {name: dict.fromkeys(success, "no") for name in study.form.questions}
            return others | {"success": success}

        rate(study.rate_as(rater), answers)
    return study


def add_runs(study, system, runs, metadata=lambda item, run: {}):
    """Gives every item these runs of a system. The text of each ends in the system's last letter and the run's."""
    names = [row["id"] for row in study.rows("items")]
    outputs = [
        (name, system, run, metadata(name, run), f"Answer {number} by {system[-1]}{run[-1:]}")
        for number, name in enumerate(names, 1)
        for run in runs
    ]
    add_outputs(study, outputs)


def study_with_runs(folder, settings, runs, raters=(), *, count=6, name="test", metadata=lambda item, run: {}):
    """A study of items q1, q2, … `runs` has the labels of each system's runs."""
    prompts = [{"id": f"q{number}", "prompt": f"Prompt {number}"} for number in range(1, count + 1)]
    study = make_study(folder, settings, prompts, name=name)
    for system, labels in runs.items():
        add_runs(study, system, labels, metadata)
    study.checks.accept_leaks()
    if raters:
        study.assign(raters)
    return study


def shown(task):
    """What a task shows in its slots, such as ("x1", "y2")."""
    return tuple(text.split()[-1] for text in task.outputs.values())


def prefers_x(task):
    """The slot of the output that comes first in the alphabet: model-x's, or else the earlier run."""
    return {"better": task.slots[shown(task).index(min(shown(task)))]}
