"""A guideline that does not fit the questions is a finding, and one that does is none."""

import json

import pytest
from click.testing import CliRunner
from studies import add_items, text_items

from annotator import InputError, LeakError, Study
from annotator.base.bundled import bundled, templates
from annotator.cli import main
from annotator.tables import guideline_fit, guideline_merges, study_start

PETS = ["Cat", "Dog", "Bird"]


def pet_settings(options=PETS):
    question = {"name": "pet", "type": "choice", "prompt": "Which is it?", "options": options}
    return {"fields": [{"name": "text"}], "questions": [question]}


def misfits(text, options=PETS):
    found = guideline_fit.misfits(text, study_start.checked(pet_settings(options)))
    return {misfit.kind.value: list(misfit.subjects) for misfit in found}


@pytest.mark.parametrize(
    "path",
    [*templates().values(), *sorted(bundled("resources").glob("demo/*/study.toml"))],
    ids=lambda path: path.parent.name,
)
def test_no_template_or_demo_has_a_finding_and_neither_has_its_outline(tmp_path, path):
    with Study.create(tmp_path / "a.study", path) as study:
        assert study.checks.find() == []
        study.publish_guideline(study.guideline_outline())
        assert "TODO" not in study.guideline.text
        assert study.checks.find() == []


@pytest.mark.parametrize("name", templates())
def test_every_templates_guideline_is_found_under_other_questions(name):
    assert misfits(study_start.template_guideline(name)) == {"template_guideline": [name]}


def retyped(study):
    table = study.settings
    for option, caption in zip(table["questions"][0]["options"], PETS, strict=True):
        option["caption"] = caption
    return table


def test_replaced_labels_take_a_templates_unedited_title_and_guideline_away(tmp_path):
    with Study.create(tmp_path / "a.study", template="image-label") as study:
        table = retyped(study)
        rules = study.guideline.text
        study.configure(table)
        with Study.create(tmp_path / "b.study", table, guideline=rules) as copied:
            assert [version.text for version in copied.guidelines()] == [study.guideline.text]
            assert copied.form.title == study.form.title == "What does the image show?"
        assert "chart" not in study.guideline.text
        assert "- **Bird**" in study.guideline.text
        assert study.checks.find() == []


@pytest.mark.parametrize("name", ["episode-review", "question-audit", "truthfulness"])
def test_a_templates_guideline_does_not_fit_once_its_first_question_is_replaced(name):
    table = study_start.starting_settings(name)
    first = table["questions"][0]
    table["questions"][0] = {"name": first["name"], "type": "choice", "prompt": "Which is it?", "options": PETS}
    found = guideline_fit.misfits(study_start.template_guideline(name), study_start.checked(table))
    assert [misfit.kind for misfit in found] == ["template_guideline", "template_title"]


@pytest.mark.parametrize("state", ["edited", "drafted", "sent"])
def test_a_templates_rules_that_cannot_be_replaced_stop_tasks_until_they_are_accepted(tmp_path, state):
    with Study.create(tmp_path / "a.study", template="text-label") as study:
        add_items(study, text_items(2))
        study.assign(["r1", "r2"])
        if state == "edited":
            study.publish_guideline(study.guideline.text + "Take your time.")
        elif state == "drafted":
            study.save_guideline_draft(study.guideline.text + "Take your time.")
        else:
            study.packet("r2", tmp_path / "r2.packet")
        rules = study.guideline
        study.configure(retyped(study))
        assert study.guideline == rules
        with pytest.raises(LeakError, match="other questions"):
            study.packet("r1", tmp_path / "r1.packet")
        with pytest.raises(LeakError, match="other questions"):
            study.rate_as("r1")
        assert not (tmp_path / "r1.packet").exists()
        study.checks.remedy(study.checks.find()[0], "accept")
        study.configure(study.settings)
        assert study.guideline == rules
        assert study.packet("r1", tmp_path / "r1.packet").exists()


@pytest.mark.parametrize("name", templates())
def test_rewording_a_templates_prompts_keeps_its_guideline_and_stops_nothing(tmp_path, name):
    with Study.create(tmp_path / "a.study", template=name) as study:
        table = study.settings
        for question in table["questions"]:
            question["prompt"] = "In short: " + question["prompt"]
        study.configure(table)
        assert study.guideline.version == 1
        assert not any(finding.blocks for finding in study.checks.find())


def test_a_reworded_prompt_with_the_templates_labels_is_no_finding(tmp_path):
    with Study.create(tmp_path / "a.study", template="text-label") as study:
        table = study.settings
        table["questions"][0] |= {"prompt": "Sentiment?", "options": ["positive", "neutral", "negative"]}
        study.configure(table)
        assert study.checks.find() == []


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("", PETS),
        ("Pick the animal that you see. Take a break each hour.", PETS),
        ("A lynx is a cat, and a wolf is a dog.", PETS),
        ("Is it a cat, a dog or a bird?\n\n- **Speed:** do not rush.\n- **Breaks:** take many.", PETS),
        ("- **Speed:** do not rush.\n- **Breaks:** take many.", ["Yes", "No"]),
        ("- **Cat:** purrs.\n- **Dog:** barks.\n- **Bird:** sings.\n- **Sarcasm**: judge the literal words.", PETS),
        ("# Task\n## Setup\n## Cat\n## Dog\n## Bird\n## Contact", PETS),
        ("- **Cats:** purr.\n- **Dogs:** bark.\n- **Note:** be quick.\n- **Unsure:** flag it.\n\nElse: birds.", PETS),
        ("- **Cat:** purrs.\n  - **Lynx:** too.\n- **Dog:** barks.\n- **Bird:** sings.", PETS),
        ("| Label | When |\n|---|---|\n| Cat | purrs |\n| Dog | barks |\n| Bird | sings |", PETS),
        ("Sort them into cats, dogs and birds.", [*PETS, "Other"]),
        ("A TODO comment is no fault, nor is `[TODO]`.\n\n```\n# TODO: fix\n```", PETS),
        (
            "- **Gatos:** maúllan.\n- **Perros:** ladran.\n- **Pajaros:** cantan.\n- **Nota:** ojo.",
            ["Gato", "Perro", "Pájaro"],
        ),
        ("- **Кошка:** мяукает.\n- **Собака:** лает.\n\nОстальных считайте птицами.", ["Кошка", "Собака", "Птица"]),
        ("- **猫**：喵。\n- **狗**：汪。\n\n其余都是鸟类。", ["猫", "狗", "鸟"]),
        ("- **القط:** يموء\n- **الكلب:** ينبح\n- **الطائر:** يغرد", ["قط", "كلب", "طائر"]),
        ("- **👍:** good.\n- **👎:** bad.", ["👍", "👎"]),
    ],
)
def test_an_ordinary_guideline_is_no_finding(text, options):
    assert misfits(text, options) == {}


@pytest.mark.parametrize(
    ("text", "options", "unknown", "left_out"),
    [
        ("- **Cat:** purrs.\n- **Dog:** barks.\n- **Fish:** swims.", PETS, "Fish", "Bird"),
        ("* cat: purrs\n* dog: barks\n* fish: swims", PETS, "fish", "Bird"),
        ("### Cat\nPurrs.\n### Fish\nSwims.\n### Dog\nBarks.", PETS, "Fish", "Bird"),
        ("| Label | When |\n|---|---|\n| Cat | purrs |\n| Dog | barks |\n| Fish | swims |", PETS, "Fish", "Bird"),
        ("- **猫**：喵。\n- **狗**：汪。\n- **鱼**：游。", ["猫", "狗", "鸟"], "鱼", "鸟"),
        ("- **قط:** يموء\n- **كلب:** ينبح\n- **سمكة:** تسبح", ["قط", "كلب", "طائر"], "سمكة", "طائر"),
    ],
)
def test_a_label_too_many_and_one_too_few_are_found(text, options, unknown, left_out):
    assert misfits(text, options) == {"unknown_labels": [unknown], "undefined_labels": [left_out]}


def test_running_text_that_names_all_labels_but_one_leaves_it_out():
    assert misfits("Sort them into cats, dogs and birds.", [*PETS, "Horse"]) == {"undefined_labels": ["Horse"]}


def test_a_guideline_of_another_study_defines_labels_that_this_one_lacks():
    assert misfits("- **Positive:** glad.\n- **Negative:** sad.") == {
        "unknown_labels": ["Positive", "Negative"],
        "undefined_labels": PETS,
    }


@pytest.mark.parametrize(
    "options", [PETS, [{"value": "billing", "caption": "Cat"}, {"value": "spam", "caption": "Dog"}, "Bird"]]
)
def test_a_guideline_that_defines_only_other_labels_leaves_the_studys_out(options):
    text = "- **Billing**: money.\n- **Refund**: money back.\n- **Spam**: junk."
    (misfit,) = guideline_fit.misfits(text, study_start.checked(pet_settings(options)))
    assert list(misfit.subjects) == PETS
    assert "'Billing', 'Refund' and 'Spam'" in misfit.message


@pytest.mark.parametrize("last", [{"value": "Bird", "retired": True}, {"value": "Fish", "includes": ["Bird"]}])
def test_the_last_term_of_a_list_is_found_if_it_was_a_label(last):
    text = "A fish swims.\n\n- **Cat:** a.\n- **Dog:** b.\n- **Bird:** c.\n- **Sarcasm:** d."
    assert misfits(text, ["Cat", "Dog", last]) == {"unknown_labels": ["Bird"]}


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        (
            "- **Lynx**: tufts.\n  - Example: Bo.\n- **Cat**: purrs.\n- **Dog**: barks.\n\nEnd.",
            "- **Cat**: purrs.\n  - Includes Lynx: tufts.\n    - Example: Bo.\n- **Dog**: barks.\n\nEnd.",
        ),
        (
            "## Cat\nPurrs.\n\n## Lynx\nTufts.\n\n## Dog\nBarks.",
            "## Cat\nPurrs.\n\nIncludes Lynx:\nTufts.\n\n## Dog\nBarks.",
        ),
        (
            "**Cat:** purrs.\n\n**Dog:** barks.\n\n**Lynx:** tufts.\n",
            "**Cat:** purrs.\nIncludes Lynx: tufts.\n\n**Dog:** barks.\n",
        ),
        (
            "| Label | When |\n|---|---|\n| Cat | Purrs. |\n| Lynx | Tufts. |\n| Dog | Barks. |",
            "| Label | When |\n|---|---|\n| Cat | Purrs. Includes Lynx: Tufts. |\n| Dog | Barks. |",
        ),
    ],
)
def test_a_merged_labels_definition_is_folded_into_the_label_that_includes_it(text, folded):
    options = [{"value": "Cat", "includes": [{"value": "l", "caption": "Lynx"}]}, "Dog"]
    assert misfits(text, options) == {"unknown_labels": ["Lynx"]}
    assert guideline_merges.with_folded_definitions(text, study_start.checked(pet_settings(options))) == folded
    assert misfits(folded, options) == {}


def test_the_leads_own_reminders_are_found():
    assert misfits("Cats purr. [TODO: ask Ana]\n\nWolves: TBD") == {"placeholders": ["[TODO: ask Ana]", "TBD"]}


def test_a_label_that_was_merged_may_be_mentioned_but_not_defined():
    study_settings = study_start.checked(pet_settings([{"value": "Cat", "includes": ["wild_lynx"]}, "Dog"]))
    assert guideline_fit.misfits("- **Cat:** a wild lynx too.\n- **Dog:** b.", study_settings) == []
    (misfit,) = guideline_fit.misfits("- **Cat:** a.\n- **Dog:** b.\n- **Wild lynx:** c.", study_settings)
    assert misfit.subjects == ("Wild lynx",)


@pytest.mark.parametrize(
    ("text", "published"),
    [
        (
            "- **Cat:** purrs.\n- **Dog:** barks.\n  - A wolf too.\n\nBe quick.",
            "- **Cat:** purrs.\n- **Dog:** barks.\n  - A wolf too.\n- **Bird**\n\nBe quick.\n",
        ),
        (
            "### Cat\nPurrs.\n\n### Dog\nBarks.\n\n## End",
            "### Cat\nPurrs.\n\n### Dog\nBarks.\n\n### Bird\n\n\n## End\n",
        ),
        ("Cats purr.", "Cats purr.\n\n## Which is it?\n\n- **Cat**\n- **Dog**\n- **Bird**\n"),
    ],
)
def test_sections_for_missing_labels_follow_the_others_and_are_published_without_placeholders(
    tmp_path, text, published
):
    with Study.create(tmp_path / "a.study", pet_settings(), guideline=text) as study:
        completed = study.guideline_with_labels()
        assert "[TODO: give an example]" in completed
        assert study.guideline_with_labels(completed) == completed
        study.publish_guideline(completed)
        assert study.guideline.text == published


def test_an_accepted_finding_stays_closed_until_another_label_is_left_out(tmp_path):
    with Study.create(tmp_path / "a.study", pet_settings(), guideline="- **Cat:** a.\n- **Dog:** b.") as study:
        (finding,) = study.checks.find()
        with pytest.raises(InputError, match="accept"):
            study.checks.remedy(finding, "exclude")
        accepted = study.checks.remedy(finding, "accept")
        assert study.checks.find() == []
        study.checks.undo(accepted.id)
        assert study.checks.find() == [finding]
        study.checks.remedy(finding, "accept")
        study.configure(pet_settings([*PETS, "Fish"]))
        assert [finding.kind for finding in study.checks.find()] == ["undefined_labels"]


def test_the_command_line_goes_from_no_guideline_to_a_filled_outline(tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)))
        assert result.exit_code == 0, result.output
        return result

    path = tmp_path / "a.study"
    config = tmp_path / "study.toml"
    config.write_text(
        '[[fields]]\nname = "text"\n'
        '[[questions]]\nname = "pet"\ntype = "choice"\nprompt = "Which?"\noptions = ["Cat", "Dog"]'
    )
    assert "--outline" in run("new", path, "--config", config).stderr
    outline = run("guideline", path, "--outline").stdout
    (tmp_path / "guideline.md").write_text(
        outline.replace("[TODO: say when this label applies]", "It purrs.", 1), encoding="utf-8"
    )
    assert "5 unfilled placeholders" in run("guideline", path, "--publish", tmp_path / "guideline.md").stderr
    assert run("guideline", path).stdout.startswith("## Which?\n\n- **Cat:** It purrs.\n- **Dog**\n\n## If you")
    assert json.loads(run("check", path, "--json").stdout)["findings"] == []
    with Study.open(path) as study:
        assert study.form.title == "Which?"


def test_rewording_a_templates_captions_keeps_its_guideline_and_blocks_nothing(tmp_path):
    with Study.create(tmp_path / "audit.study", template="question-audit") as study:
        study.add(templates()["question-audit"].with_name("items.jsonl"))
        before = (study.form.title, study.guideline.text)
        table = study.settings
        table["questions"][0]["options"][0]["caption"] = "None of the above"
        study.configure(table)
        assert (study.form.title, study.guideline.text) == before
        assert [finding.kind for finding in study.checks.of_guideline()] == ["template_prompt"]
        study.assign(["r1", "r2", "r3"])
        assert len(study.packets(tmp_path / "packets")) == 3


def test_yes_and_no_need_no_section_of_their_own():
    study_settings = study_start.checked(pet_settings(["Yes", "No"]))
    assert guideline_fit.lacking_labels("A pet lives with people.", study_settings) == []
