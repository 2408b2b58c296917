"""What the lead writes about a person stays in the study."""

import pytest
from click.testing import CliRunner
from lead.release.test_releases import everything
from studies import make_study, rate, text_items, text_settings

from annotator import InputError
from annotator.cli import main

REASON = "Was drunk on Tuesday"
KEY = "sk-" + "Zq7Lm2Xv9Rt4Kp8Wn3Hd6Bc1"


@pytest.fixture
def study(tmp_path):
    study = make_study(tmp_path, text_settings(), text_items(4), ["Will Okafor", "Maria Lopez"])
    study.protocol.freeze()
    for rater in study.team:
        rate(study.rate_as(rater), {"label": "cat"}, note="Okafor said it will do. Will agrees, and so does maria.")
    return study


def test_the_report_gives_the_category_and_the_history_the_reason(study, tmp_path):
    study.rounds.send_again(items=["q1"], reason=REASON)
    study.exclude("q2", reason=f"Maria: {REASON}")
    study.panel.set_aside("Maria Lopez", reason=REASON, category="conflict")
    report = study.report()
    study.releases.write(tmp_path / "out", notes=True)
    published = report.html + report.latex + str(study.protocol.state()) + everything(tmp_path / "out").decode()
    assert "drunk" not in published
    assert f"{study.protocol.pseudonyms()['Maria Lopez']}: conflict of interest." in report.html
    assert REASON in study.record.entries(kind="raters")[0].text


def test_a_rater_who_was_set_aside_without_a_category_gets_the_neutral_one(study):
    study.panel.set_aside("Maria Lopez", reason=REASON, category="quality")
    with study._file.writing():
        study._file.run("UPDATE events SET detail = json_remove(detail, '$.category') WHERE action = 'set_aside'")
    assert f"{study.protocol.pseudonyms()['Maria Lopez']}: the lead’s decision." in study.report().html


def test_the_command_takes_a_category_and_python_refuses_an_unknown_one(study):
    with pytest.raises(InputError, match="no category"):
        study.panel.set_aside("Maria Lopez", reason=REASON, category="lazy")
    arguments = ["set-aside", str(study.path), "Maria Lopez", "--reason", REASON, "--category", "withdrew"]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert study.protocol.state().changes[-1].text.endswith("aside: withdrew.")


def test_the_report_masks_private_data_but_for_the_contact(study):
    study.publish_guideline(f"Log in with {KEY}, or write to help@example.org.")
    study.protocol.set_facts(contact="lead@example.org", pay="Call +44 20 7946 0958")
    html = study.report().html
    assert [secret for secret in (KEY, "help@", "7946") if secret in html] == []
    assert "lead@example.org" in html


def test_an_erasure_takes_the_parts_of_a_name_and_leaves_the_plain_word(study):
    study.record.erase_rater("Will Okafor")
    assert set(study.judgments()["note"]) == {"[erased] said it will do. [erased] agrees, and so does maria."}


def test_typed_intake_answers_name_no_one_beside_a_pseudonym(tmp_path):
    settings = text_settings(overlap=1) | {"intake": {"questions": [{"name": "about", "type": "text"}]}}
    study = make_study(tmp_path, settings, text_items(1), ["Maria Lopez"])
    study.rate_as("Maria Lopez").intake.answer({"about": "I am maria, at ml@example.org"})
    assert study.panel.intake(pseudonyms=True)["rater.about"].tolist() == ["I am [name], at [e-mail]"]
    assert study.panel.intake()["rater.about"].tolist() == ["I am maria, at ml@example.org"]
