"""The command line, as scripts rely on it."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from studies import slot_of, write_csv, write_jsonl

from annotator import Packet, Study
from annotator.cli import main

SETTINGS = """
title = "Sums"
[[fields]]
name = "prompt"
kind = "markdown"
[outputs]
kind = "markdown"
show = "pair"
[[questions]]
name = "better"
type = "pairwise"
[[questions]]
name = "correct"
type = "choice"
about = "output"
options = ["yes", "no"]
"""
ITEM = {"id": "q1", "prompt": "6 x 7?", "topic": "math", "outputs": {"model-x": "42 by x", "model-y": "48 by y"}}
DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def run(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), prog_name="annotator", catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def as_json(line):
    return json.loads(run(f"{line} --json").stdout)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def returned():
    """Two packets that agree on what is correct, and part on which is better."""
    Path("study.toml").write_text(SETTINGS, encoding="utf-8")
    write_jsonl(Path("items.jsonl"), [ITEM])
    run("new a.study --config study.toml")
    assert run("add a.study items.jsonl").stdout == "Added 1 item and 2 outputs.\n"
    assert run("assign a.study --raters r1,r2").stdout == "Gave out 2 tasks (r1 1, r2 1).\n"
    for rater, winner in (("r1", "model-x"), ("r2", "model-y")):
        run(f"packet a.study --rater {rater} -o {rater}.packet")
        with Packet.open(f"{rater}.packet") as packet:
            for task in packet.tasks():
                correct = {slot_of(task, "model-x"): "yes", slot_of(task, "model-y"): "no"}
                packet.submit(task, {"better": slot_of(task, winner), "correct": correct}, flags=["unsure"], note="")


@pytest.fixture
def collected(returned):
    run("collect a.study r1.packet r2.packet")


@pytest.mark.parametrize("name", main.commands)
def test_every_command_has_help_with_an_example(name):
    assert f"Example:\n  annotator {name}" in run(f"{name} --help").stdout


def test_the_loop_from_python(returned):
    with Study.open("a.study") as study:
        study.collect("r1.packet", "r2.packet")
        (case,) = study.cases()
        assert (case.item, case.reasons, case.disputed) == ("q1", ["disagreement", "unsure"], ["better"])
        study.rule(case, {"better": slot_of(case, "model-x")}, by="expert-1", reason="The other miscounts.")
        assert list(study.labels()["value"]) == ["model-x", "yes", "no"]
        assert (len(study.judgments()), list(study.agreement()["observed"])) == (6, [0, 1])


def test_json_has_the_promised_keys(collected):
    better, correct = as_json("agreement a.study")["questions"]
    assert better.items() >= {"name": "better", "observed": 0, "units": 1, "judgments": 2, "interval": None}.items()
    assert (correct["alpha"], "An interval needs" in correct["note"]) == (1, True)
    [case] = as_json("cases a.study")["cases"]
    assert 0.5 <= case.pop("doubt") < 1
    assert case == {
        "id": 1,
        "item": "q1",
        "reasons": ["disagreement", "unsure"],
        "disputed": ["better"],
        "expert": None,
    }
    labels = as_json("labels a.study")["labels"]
    assert labels[0].items() >= {"item": "q1", "systems": ["model-x", "model-y"], "status": "unresolved"}.items()
    assert labels[1].items() >= {"question": "correct", "system": "model-x", "value": "yes"}.items()
    status = as_json("status a.study")
    assert (status["labels"], status["cases"]) == ({"unanimous": 2, "unresolved": 1}, 1)


def test_exports_go_to_standard_output_as_json_lines(collected):
    def exported(what):
        return [json.loads(line) for line in run(f"export a.study {what}").stdout.splitlines()]

    assert exported("items") == [ITEM]
    assert exported("labels") == as_json("labels a.study")["labels"]
    first = exported("judgments")[0]
    expected = {"item": "q1", "system": None, "rater": "r1", "question": "better", "value": "model-x", "note": ""}
    assert first.items() >= (expected | {"flags": ["unsure"], "purpose": "planned", "guideline_version": 1}).items()
    assert (sorted(first["order"]), len(first["task"])) == (["model-x", "model-y"], 20)


def test_a_case_is_shown_blind_then_ruled_and_undone(collected):
    shown = run("cases a.study --show 1").stdout
    assert "model-" not in shown
    slot = shown.split("]\n42 by x")[0][-1]
    assert "case's raters" in run(f"rule a.study 1 --by r1 --answer better={slot} --answer correct.{slot}=no").stderr
    assert [row["value"] for row in as_json("labels a.study")["labels"]] == ["model-x", "no", "no"]
    assert run("cases a.study").stdout == "No case is open.\n"
    run("rule a.study 1 --undo")
    run("rule a.study 1 --by expert-1 --exclude --reason Duplicate")
    assert run("labels a.study").stdout.count("excluded") == 3


def test_tables_for_people(collected):
    assert "Open cases: 1 (1 disagreement, 1 unsure)." in run("status a.study").stdout
    assert run("cases a.study").stdout.split()[5:-1] == ["1", "q1", "disagreement,", "unsure", "better"]
    row = run("agreement a.study").stdout.splitlines()[2].split()
    assert row[:5] == ["correct", "α", "(nominal)", "1.0000", "100.0%"]


def test_collect_fails_if_any_packet_was_refused_and_takes_the_others(returned):
    Path("bad.packet").write_text("Hello")
    result = run("collect a.study .", code=1)
    assert result.stderr.startswith("bad.packet is not an Annotator packet")
    assert result.stdout == "r1.packet: 1 new judgment from r1.\nr2.packet: 1 new judgment from r2.\n"


def test_a_template_study_takes_mapped_items_and_imported_judgments():
    write_csv(Path("items.csv"), [("qid", "review"), ("1", "Good"), ("2", "Bad")])
    write_csv(Path("votes.csv"), [("qid", "who", "label"), (1, "r1", "positive"), (1, "r2", "Positive")])
    run("new a.study --template text-label")
    run("add a.study items.csv --id qid --map text=review")
    assert run("import a.study votes.csv --item qid --rater who").stdout == "Imported 2 judgments.\n"
    run("assign a.study --raters r1,r2")
    run("packet a.study -o out")
    assert sorted(path.name for path in Path("out").iterdir()) == ["How to start.txt", "r1.packet", "r2.packet"]
    assert run("export a.study labels -o labels.csv").stderr == "Wrote 2 rows to labels.csv.\n"


def test_configure_publishes_a_new_guideline(collected):
    Path("study.toml").write_text('guideline = "g.md"\n' + SETTINGS, encoding="utf-8")
    Path("g.md").write_text("Check the sum.")
    assert "version 2" in run("configure a.study --config study.toml").stdout


def test_agreement_on_a_table_says_what_it_took():
    write_csv(Path("t.csv"), [("task", "worker", "score"), *((n, r, n) for n in range(5) for r in ("r1", "r2"))])
    result = run("agreement t.csv --json")
    assert result.stderr == "Columns: item = task, rater = worker, value = score.\nLevel: ordinal.\n"
    assert json.loads(result.stdout)["questions"][0]["alpha"] == 1


def test_users_text_cannot_steer_the_terminal():
    write_jsonl(Path("items.jsonl"), [{"id": "[red]\x1b[2Jq1", "text": "a"}])
    run("new a.study --template text-label")
    run("add a.study items.jsonl")
    assert "[red]\ufffd[2Jq1" in run("labels a.study").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("new a.study --template text-label", "a.study exists already"),
        ("new b.study --template text-lable", "Did you mean 'text-label'"),
        ("new b.study", "--template NAME"),
        ("new items.jsonl/b.study --template text-label", "cannot be written"),
        ("status items.jsonl", "items.jsonl is not an Annotator study"),
        ("status .", "is a folder"),
        ("agreement r1.packet", "r1.packet is a packet"),
        ("agreement gone.csv", "gone.csv does not exist"),
        ("add a.study items.jsonl --map promt=x", "Did you mean 'prompt'"),
        ("add a.study items.jsonl --encoding klingon", "not an encoding"),
        ("import a.study items.jsonl", "--rater"),
        ("packet a.study --rater r9 -o r9.packet", "no rater 'r9'"),
        ("cases a.study --show 99999999999999999999", "has no case"),
        ("rule a.study 1 --by expert-1 --answer better=C", "neither one of the two"),
        ("export a.study labels -o items.jsonl", "--force"),
        ("open gone.study", "gone.study does not exist"),
    ],
)
def test_a_refusal_is_one_line_on_standard_error(collected, line, message):
    result = run(line, code=1)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert message in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_the_demo_prints_its_results_and_loads_no_qt():
    script = """
import sys
from annotator.cli import main
main(["demo", "demo"], standalone_mode=False)
assert "annotator.study" in sys.modules and "PySide6" not in sys.modules
"""
    env = {name: value for name, value in os.environ.items() if name not in DISPLAYS}
    printed = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True, check=True).stdout
    assert [printed.count(words) for words in ("simulated raters", "Open cases", "Labels:")] == [5, 5, 5]
    assert "There is no display" in printed
