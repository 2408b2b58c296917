"""The lead masks a transcript's tell, and chooses what is hidden, in the window."""

from alike_runs import agent_items, agent_settings
from studies import add_items, make_study


def test_the_lead_masks_tags_is_told_what_is_hidden_and_can_change_it(app, tmp_path):
    with make_study(tmp_path, agent_settings()) as study:
        briefed = {"system": "Be brief."}
        add_items(study, agent_items(alpha={"says": "<thinking>Hm.</thinking>", **briefed}, beta=briefed))
    app.open(study.path)
    app.go("Data", "Checks")
    assert app.shows("can be told by <thinking>")
    app.click("Mask the words")
    assert app.shows("Hidden from raters")
    app.click("Change")
    app.choose("System prompts", "Hidden")
    app.click("Apply")
    assert len(app.screen.study.checks.hidden()) == 2


def test_one_button_applies_every_safe_remedy(app, tmp_path):
    with make_study(tmp_path, agent_settings()) as study:
        alpha = {"says": "<thinking>Hm.</thinking>", "tool": "execute_bash"}
        add_items(study, agent_items(alpha=alpha, beta={}))
    app.open(study.path)
    app.go("Data", "Checks")
    app.click("Apply 2 safe remedies")
    assert app.shows("Nothing is left to deal with")
    assert len(app.screen.study.checks.applied()) == 2
