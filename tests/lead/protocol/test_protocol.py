"""The lead's facts, freezing, hiding and closing, from Python and on the command line."""

import hashlib
import io
import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from studies import add_items, make_study, output_items, output_settings, rate

from annotator import Packet
from annotator.base.errors import FileError, InputError
from annotator.cli import main
from annotator.formats import facts_toml
from annotator.lead.core.redaction import pseudonyms
from annotator.model.study_details import FACTS, Declared, typed

A = {"better": "A"}


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ANNOTATOR_USER", "Lena")
    with make_study(tmp_path, output_settings(), output_items(4), ["Zelda", "Yusuf"], name="answers") as made:
        yield made


def run(line, code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def given(study):
    return {name: one.text for name, one in study.protocol.facts().items() if not one.missing}


def is_refused(study):
    try:
        study.analysis()._evidence.require_open()
    except InputError:
        return True
    return False


def test_a_fact_is_missing_until_given_and_again_once_taken_away(study):
    assert given(study) == {}
    assert study.protocol.set_facts({"license": "MIT"}, pay=" €15 an hour\r\n", authors=["A. One", "B. Two"]) == 3
    assert given(study) == {"pay": "€15 an hour", "authors": "A. One; B. Two", "licence": "MIT"}
    assert study.protocol.set_facts(pay=None, licence="MIT") == 1
    assert list(given(study)) == ["authors", "licence"]
    assert study.record.entries(kind="protocol")[0].text == "Changed the study details. Removed pay."


def test_a_configuration_keeps_its_types_and_other_keys(study):
    study.protocol.set_system("model-x", top_p=0.9, temperature=0, stream=False, version="1.10")
    study.protocol.set_system("model-x", top_p=None, cost="$2")
    kept = study.protocol.systems()
    assert json.dumps(kept["model-x"]) == '{"version": "1.10", "temperature": 0, "cost": "$2", "stream": false}'
    assert kept["model-y"] == {}
    texts = [("version", "2"), ("t", "0.7"), ("t", "1.10"), ("t", "007"), ("t", "nan"), ("t", "true")]
    assert [typed(*one) for one in texts] == ["2", 0.7, "1.10", "007", "nan", True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('recruitment = "x"', "Did you mean 'recruiting'"),
        ("pay = 15", "`pay` is 15. Write it as text"),
        ("pay = ", "not valid TOML"),
        ("systems = 3", "Begin each with"),
        ('[systems.model-z]\nversion = "1"', "no system or judge 'model-z'"),
        ("[systems.model-x]\ncost = nan", "or as a number"),
        ('[systems.gpt-4.1]\nversion = "1"', "a dot needs quotes"),
    ],
)
def test_a_bad_file_changes_nothing(study, text, message):
    Path("f.toml").write_text(f'consent = "Signed."\n{text}', encoding="utf-8")
    with pytest.raises(InputError, match=rf"f\.toml.*{message}"):
        study.protocol.read_facts("f.toml")
    assert given(study) == {}


def test_the_written_file_reads_back_and_its_blanks_take_nothing_away(study):
    Path("blank.toml").write_text(run("facts").stdout, encoding="utf-8")
    facts = {"citation": '@x{a,\n title = "\\"B"""}'}
    own = {"prompt": "Be brief.\n# Now", "temperature": 0.0}
    study.protocol.set_facts(facts)
    study.protocol.set_system("model-y", own)
    study.protocol.write_facts("f.toml")
    assert facts_toml.read(Path("f.toml")) == Declared(facts, {"model-y": own})
    assert study.protocol.read_facts("blank.toml") == study.protocol.read_facts("f.toml") == 0
    with pytest.raises(FileError, match="exists already"):
        study.protocol.write_facts("f.toml")


def test_nothing_of_it_travels_in_a_packet(study):
    study.protocol.set_facts(pay="SECRET")
    study.protocol.set_system("model-x", prompt="SECRET")
    frozen = study.protocol.freeze(main_comparison="SECRET", hide=True)
    held = study.packet("Zelda", "z.packet").read_bytes()
    assert b"SECRET" not in held
    assert frozen.fingerprint.encode() not in held


def test_the_fingerprint_is_the_hash_of_the_written_protocol_and_follows_the_outputs(study, tmp_path):
    frozen = study.protocol.freeze(exclusion_rules="None.")
    study.protocol.write_frozen("p.json")
    assert hashlib.sha256(Path("p.json").read_bytes()).hexdigest() == frozen.fingerprint
    assert (frozen.items, frozen.overlap, frozen.guideline, frozen.judgments) == (4, 2, 1, 0)
    assert study.protocol.freeze() == frozen
    assert study.protocol.state().changes == ()
    other = output_items(4)
    other[3]["outputs"]["model-y"] += "!"
    for name, items, same in (("same", output_items(4), True), ("other", other, False)):
        with make_study(tmp_path, output_settings(), items, name=name, seed=2) as twin:
            assert (twin.protocol.freeze(exclusion_rules="None.").fingerprint == frozen.fingerprint) is same


def test_an_empty_study_is_not_frozen_and_has_a_state_in_words(tmp_path):
    with make_study(tmp_path, output_settings()) as empty:
        with pytest.raises(InputError, match="no items"):
            empty.protocol.freeze(main_comparison="x", hide=True)
        assert given(empty) == {}
        assert empty.protocol.late().empty
        assert empty.protocol.state().notes[0] == "The protocol was not frozen."


def test_changes_are_listed_from_the_first_freezing_and_name_nobody(study):
    study.publish_guideline("Before.")
    rate(study.rate_as("Zelda"), A)
    first = study.protocol.freeze(exclusion_rules="None.")
    assert "with 4 judgments already in" in str(first)
    study.configure(study.settings | {"plan": {"overlap": 1}})
    study.publish_guideline("After.")
    add_items(study, output_items(2, start=5))
    study.exclude("q1", reason="Zelda wrote it.")
    study.panel.set_aside("Zelda", reason="Zelda rushed.")
    study.protocol.set_facts(pay="None.")
    second = study.protocol.freeze(exclusion_rules="Who rushes.")
    state = study.protocol.state()
    assert (state.frozen, state.amendments) == (first, (second,))
    assert [one.text for one in state.changes] == [
        "Set plan.overlap to 1.",
        "Published version 3 of the guideline.",
        "Added 2 rows of items or outputs.",
        "Excluded 1 item.",
        f"Set {study.protocol.pseudonyms()['Zelda']} aside.",
        "Reworded the plan: exclusion rules.",
        f"Froze the protocol again, with the fingerprint {second.fingerprint}.",
    ]
    study.protocol.write_frozen("p.json", fingerprint=first.fingerprint[:8])
    assert hashlib.sha256(Path("p.json").read_bytes()).hexdigest() == first.fingerprint


def test_units_sent_again_and_a_budget_are_changes(study):
    rate(study.rate_as("Zelda"), A)
    rate(study.rate_as("Yusuf"), {"better": "tie"})
    study.protocol.freeze()
    run("budget answers.study 2")
    run("resend answers.study --item q2 --reason Zelda")
    budget, again = (one.text for one in study.protocol.state().changes)
    assert budget.startswith("Set a budget of 2 cases.")
    assert again == "Started a new round under guideline 1, with 1 to rate again."


def test_a_look_lasts_until_the_next_judgment_or_ruling(study):
    assert study.protocol.look() is None
    study.protocol.hide()
    rate(study.rate_as("Zelda"), A)
    assert is_refused(study)
    look = study.protocol.look("Budget.")
    assert (look.who, look.judgments, look.reason) == ("Lena", 4, "Budget.")
    assert not is_refused(study)
    assert study.protocol.look() is None
    rate(study.rate_as("Yusuf"), {"better": "tie"})
    assert is_refused(study)
    study.protocol.look()
    study.rule(study.cases()[0], A, by="e1")
    assert is_refused(study)
    study.protocol.look()
    study.protocol.hide()
    state = study.protocol.state()
    assert is_refused(study)
    assert [one.judgments for one in state.looks] == [4, 8, 8]
    assert state.hidden.judgments == 0


def test_an_export_of_answers_is_a_look_that_shows_nothing_else(study):
    study.protocol.hide()
    study.export("labels", io.StringIO())  # There is nothing to see yet.
    rate(study.rate_as("Zelda"), A)
    study.export("items", "i.jsonl")
    study.record.export("h.csv")
    study.export("judgments", "j.csv")
    assert is_refused(study)
    study.protocol.close()
    study.export("labels", "l.csv")
    (look,) = study.protocol.state().looks
    assert (look.through, look.judgments, look.who) == ("an export of judgments", 4, "Lena")


def test_work_that_comes_after_the_closing_is_taken_and_listed(study):
    study.protocol.hide()
    mine = study.rate_as("Zelda")
    tasks = list(mine.tasks())
    rate(mine, A)
    with Packet.open(study.packet("Yusuf", "y.packet")) as packet:
        rate(packet, A)
    closed = study.protocol.close()
    assert (closed.judgments, closed.undone, is_refused(study)) == (4, 4, False)
    for refused in (study.protocol.close, study.protocol.hide):
        with pytest.raises(InputError, match="is closed"):
            refused()
    study.collect("y.packet")
    study.collect("y.packet")
    mine.submit(tasks[0], {"better": "tie"})
    late = study.protocol.late()
    assert list(zip(late.rater, late.revised, strict=True)) == [("Yusuf", False)] * 4 + [("Zelda", True)]
    assert len(study.judgments()) == 8
    study.protocol.reopen("More raters.")
    state = study.protocol.state()
    assert (state.closed, state.sealed, state.late) == (None, True, 5)
    assert [one.action for one in state.changes] == ["reopen"]


def test_an_erasure_reaches_it_all_and_leaves_other_pseudonyms(study):
    study.protocol.set_facts(background="Zelda is a nurse.")
    study.protocol.set_system("model-x", prompt="By Zelda.")
    study.protocol.freeze(exclusion_rules="Zelda is exempt.", hide=True)
    study.protocol.look("Zelda asked.")
    study.protocol.close()
    rate(study.rate_as("Zelda"), A)
    before = study.protocol.pseudonyms()
    study.assign(["Zelda", "Yusuf", "Abe"])
    study.record.erase_rater("Zelda")
    assert b"Zelda" not in study.path.read_bytes()
    assert study.protocol.late().empty
    assert given(study)["background"] == "[erased] is a nurse."
    assert study.protocol.pseudonyms()["Yusuf"] == before["Yusuf"]
    with pytest.raises(InputError, match="no longer has its fingerprint"):
        study.protocol.write_frozen("p.json")


def test_pseudonyms_never_collide_and_need_the_secret():
    names = [f"r{n}" for n in range(5000)]
    drawn = pseudonyms.of_names(names, b"one")
    assert len(set(drawn.values())) == 5000
    assert max(map(len, drawn.values())) > len("rater-12345")
    assert drawn == pseudonyms.of_names(reversed(names), b"one") != pseudonyms.of_names(names, b"two")


def test_the_manual_names_every_fact_and_its_examples_run(study):
    text = (Path(__file__).parents[3] / "docs" / "publishing.md").read_text(encoding="utf-8")
    text = text[text.index("## Entering study details") : text.index("## Writing the report")]
    assert [name for name in FACTS if f"`{name}`" not in text] == []
    for line in re.findall(r"^annotator ([^#>\n]*)(?:#.*)?$", text, re.MULTILINE):
        if "--from" in line:
            Path("facts.toml").write_text(re.search(r"```toml\n(.*?)```", text, re.DOTALL)[1], encoding="utf-8")
        run(line)
    facts = json.loads(run("facts answers.study --json").stdout)
    assert facts["systems"]["model-y"] == {"version": "2.1", "top_p": 0.9}
    assert {one["name"] for one in facts["facts"] if not one["missing"]} >= {"pay", "licence", "main_comparison"}
    state = json.loads(run("protocol answers.study --json").stdout)
    assert state["sealed"]
    assert len(state["looks"]) == 1
    assert state["frozen"]["fingerprint"] == hashlib.sha256(Path("protocol.json").read_bytes()).hexdigest()


def test_the_commands_refuse_in_a_sentence_and_change_nothing(study):
    Path("f.toml").write_text('pay = "None."')
    assert "Did you mean 'consent'" in run("facts answers.study --from f.toml --set consnt=x", 1).output
    assert "exists already" in run("facts answers.study --set pay=x -o f.toml", 1).output
    assert "MISSING: What did the raters get" in run("facts answers.study").stdout
    assert "Freeze it first" in run("protocol answers.study -o p.json", 1).output
    assert "is not closed" in run("close answers.study --reopen", 1).output
    run("close answers.study")
    rate(study.rate_as("Zelda"), A)
    assert run("protocol answers.study --late").stdout.count("Zelda") == 4
    assert len(json.loads(run("protocol answers.study --late --json").stdout)["late_judgments"]) == 4


def test_a_ranking_and_a_release_wait_for_a_look_and_the_history_words_it_all(study):
    study.protocol.set_system("model-x", version="2")
    study.protocol.freeze(hide=True)
    rate(study.rate_as("Zelda"), A)
    rate(study.rate_as("Yusuf"), {"better": "tie"})
    for line in ("rank answers.study", "release answers.study v1"):
        assert "hidden until the study is closed" in run(line, 1).output
    run("report answers.study -o r.html")
    run("look answers.study")
    run("rank answers.study")
    run("release answers.study v1")
    said = [one.text for one in study.record.entries()]
    assert re.fullmatch(r"Released version 1\S*: 4 items\. The folder: .*v1", said[0])
    assert said[1] == "Looked early at the results by system, with 8 judgments in."
    assert said[2].startswith("Wrote the report. The file: ")
    assert study.record.entries(kind="other") == []
    assert len(study.protocol.state().looks) == 1
