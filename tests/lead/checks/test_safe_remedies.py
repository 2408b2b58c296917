"""One step applies every safe remedy, and leaves the decisions to the lead."""

from click.testing import CliRunner
from studies import make_study, output_items, output_settings

from annotator.cli import main


def leaky_items():
    """Return items with a prefix, an e-mail address and a duplicate."""
    items = output_items(8)
    for item in items:
        item["outputs"]["model-x"] = "Sure! " + item["outputs"]["model-x"]
    items[0]["prompt"] += " Write to ann@example.org."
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
    items[0]["prompt"] += " Write to ann@example.org."
    with make_study(tmp_path, output_settings(), items, ["r1", "r2"]) as study:
        study.packets(tmp_path / "out")
        result = study.checks.remedy_safely()
    assert result.applied == ()
    assert [finding.kind for finding in result.open] == ["email"]


def test_the_command_lists_what_it_applied_and_what_is_left(tmp_path):
    with make_study(tmp_path, output_settings(), leaky_items()) as study:
        path = str(study.path)
    assert "--safe" in CliRunner().invoke(main, ["check", path]).output
    output = CliRunner().invoke(main, ["remedy", path, "--safe"]).output
    assert output.count("(mask)") == 2
    assert "Remedies: exclude, accept" in output
