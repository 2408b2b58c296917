"""One step applies every safe remedy, and leaves the decisions to the lead."""

import pytest
from alike_runs import TOPICS, agent_items, agent_settings
from click.testing import CliRunner
from studies import make_study, output_items, output_settings

from annotator.cli import main

KEY_TEXT = " Use sk-" + "a1B2c3D4e5" * 4


def leaky_items():
    """Return items with blank space at the start, a key and a duplicate."""
    items = output_items(8)
    for item in items:
        item["outputs"]["model-x"] = "  " + item["outputs"]["model-x"]
    items[0]["prompt"] += KEY_TEXT
    return [*items, items[1] | {"id": "copy"}]


def test_safe_remedies_mask_and_neither_exclude_nor_accept(tmp_path):
    with make_study(tmp_path, output_settings(), leaky_items()) as study:
        before = study.checks.find()
        result = study.checks.remedy_safely()
        assert [applied.remedy for applied in result.applied] == ["mask", "mask"]
        assert [finding.kind for finding in result.open] == ["duplicate"]
        assert study.checks.find() == list(result.open)
        assert study.checks.remedy_safely().applied == ()
        for applied in reversed(result.applied):
            study.checks.undo(applied)
        assert study.checks.find() == before


def test_a_finding_in_items_that_raters_have_stays_open(tmp_path):
    items = output_items(3)
    items[0]["prompt"] += KEY_TEXT
    with make_study(tmp_path, output_settings(), items, ["r1", "r2"]) as study:
        accepted = study.checks.remedy(*study.checks.find(), "accept")
        study.packets(tmp_path / "out")
        study.checks.undo(accepted.id)
        result = study.checks.remedy_safely()
    assert result.applied == ()
    assert [finding.kind for finding in result.open] == ["key"]


def answered(first, second):
    return [
        {
            "id": topic,
            "prompt": f"Is the {topic} fixed?",
            "outputs": {"x": first.format(topic), "y": second.format(topic)},
        }
        for topic in TOPICS
    ]


@pytest.mark.parametrize(
    ("settings", "items", "kind"),
    [
        (output_settings(), answered("No. {} was looked at.", "{} is fine."), "prefix"),
        (output_settings(), answered("{} went to ann@corp.com.", "{} went to eve@evil.com."), "email"),
        (agent_settings(), agent_items(a={"tool": "delete", "key": "path", "result": "{}"}, b={}), "tool_names"),
        (
            agent_settings(),
            agent_items(
                a={"result": "The tests of {} have all passed"}, b={"result": "The tests of {} have all failed"}
            ),
            "transcript_form",
        ),
    ],
    ids=["the answer", "the recipient", "what a tool does", "what a tool returned"],
)
def test_a_mask_that_would_hide_what_is_judged_is_left_to_the_lead(tmp_path, settings, items, kind):
    with make_study(tmp_path, settings, items) as study:
        result = study.checks.remedy_safely()
    assert result.applied == ()
    assert (kind, "mask") in [(finding.kind, finding.remedies[0]) for finding in result.open]


def test_the_command_lists_what_it_applied_and_what_is_left(tmp_path):
    with make_study(tmp_path, output_settings(), leaky_items()) as study:
        path = str(study.path)
    assert "--safe" in CliRunner().invoke(main, ["check", path]).output
    output = CliRunner().invoke(main, ["remedy", path, "--safe"]).output
    assert output.count("(mask)") == 2
    assert "Remedies: exclude, accept" in output
