"""Every Python example in the manual runs, on a study that simulated raters have judged."""

import re
from pathlib import Path

import pytest
from studies import BETTER, CORRECT, SCORE, add_items, output_settings, rate
from test_docs import PAGES, examples, section

import annotator
from annotator import Study

# These sections of the Python page need other files, so test_docs.py runs their examples.
RUN_ELSEWHERE = ("A whole job", "Without a study", "Hub", "Backups")


def python_examples():
    """Return the examples to run here, each under its page's name and its number."""
    elsewhere = [example for heading in RUN_ELSEWHERE for example in examples(section("python", heading), "python")]
    found = {}
    for path in PAGES:
        for number, example in enumerate(examples(path.read_text(encoding="utf-8"), "python")):
            if example not in elsewhere:
                found[f"{path.stem}-{number}"] = example
    return found


EXAMPLES = python_examples()
ITEMS = range(30)


def table(name, header, rows):
    Path(name).write_text("\n".join([header, *rows]), encoding="utf-8")


def votes(name, *raters):
    rows = (f"q{n},{rater},model-x,model-y,model-{'xy'[(n + len(rater)) % 5 == 0]}" for n in ITEMS for rater in raters)
    table(name, "item,rater,system_a,system_b,value", rows)


def judged(example):
    """With the questions that the example speaks of."""
    questions = [SCORE] if "scale=" in example else [BETTER, CORRECT] if '"correct"' in example else [BETTER]
    settings = output_settings(*questions)
    settings["plan"] |= {"answer_first": "experts.answer(" in example}
    study = Study.create("answers.study", settings)
    rows = (f"q{n},Question {n},{('math', 'law')[n % 2]},As ChatGPT I say {n},Perhaps {n}" for n in ITEMS)
    table("items.csv", "id,prompt,topic,outputs.model-x,outputs.model-y", rows)
    study.add("items.csv")
    study.checks.accept_leaks()
    study.assign(["r1", "r2"])
    for rater, pick, score in (("r1", "A", 2), ("r2", "B", 3)):
        answers = {"better": pick, "correct": {"A": "yes", "B": "yes"}, "score": score}
        rate(study.rate_as(rater), {one["name"]: answers[one["name"]] for one in questions})
    if "checks.find()" in example:
        add_items(study, [{"id": "late", "prompt": "?", "outputs": {"model-x": "I am Claude.", "model-y": "No."}}])
    return study


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = EXAMPLES[name]
    shown = {"annotator": annotator}
    with judged(example) as study:
        if "rulings" in example:
            study.rule(study.cases()[0], {"better": "A"}, by="expert-1", reason="B hedges.", cause="guideline_gap")
        if 'Packet.open("my-model' in example:
            study.judge_packet("my-model", "my-model.packet")
        for file in ("ratings.csv", "people.csv"):
            votes(file, "r1", "r02", "r003", "bot")
        votes("my-model.csv", "my-model")
        table(
            "verdicts.csv",
            "item,question,system_a,system_b,value",
            (f"q{n},better,model-x,model-y,Draw" for n in ITEMS),
        )
        scores = (
            f"q{n},r{r},{system},{1 + (n + r + len(system)) % 5}"
            for n in ITEMS
            for r in range(3)
            for system in ("x", "yy")
        )
        table("listening.csv", "item,rater,system,value", scores)
        shown["study"] = study
        exec(example, shown)
    assert set(re.findall(r"^(\w+) = ", example, re.MULTILINE)) <= {key for key in shown if shown[key] is not None}
    assert annotator.verify("answers.study").sound
