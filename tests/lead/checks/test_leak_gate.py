"""No task goes out, by any way, while an open finding could tell raters which system they judge."""

import pytest
from click.testing import CliRunner
from studies import add_items, make_study, output_items, output_settings, rate, slot_of

from annotator import LeakError
from annotator.cli import main
from annotator.lead.checks import checked_content


def leaky(number):
    outputs = {"model-x": "I am Claude, an AI assistant made by Anthropic.", "model-y": f"Answer {number} by y"}
    return [{"id": f"q{number}", "prompt": f"Prompt {number}", "outputs": outputs}]


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def study(tmp_path):
    """A running study with open cases, to which an item with a leak is added."""
    study = make_study(tmp_path, output_settings(), output_items(2), "r1,r2")
    study.packets(tmp_path / "first")
    rate(study.rate_as("r1"), lambda task: {"better": slot_of(task, "model-x")})
    rate(study.rate_as("r2"), {"better": "tie"})
    add_items(study, leaky(3))
    study.assign()
    return study


WAYS_OUT = {
    "packets": lambda study, folder: study.packets(folder),
    "one packet": lambda study, folder: study.packet("r1", folder / "r1.packet"),
    "updates": lambda study, folder: study.post.send(folder, update=True),
    "an expert's packet": lambda study, folder: study.experts.packet("expert-1", folder),
    "a judge's packet": lambda study, folder: study.judge_packet("a-judge", folder / "judge.packet"),
    "rate as": lambda study, folder: study.rate_as("r1"),
}


@pytest.mark.parametrize("way", WAYS_OUT)
@pytest.mark.parametrize("remedy", ["mask", "exclude", "accept"])
def test_each_way_out_is_closed_until_the_finding_is_dealt_with(study, tmp_path, way, remedy):
    with pytest.raises(LeakError, match="name themselves"):
        WAYS_OUT[way](study, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    (finding,) = study.checks.leaks()
    assert study.checks.remedy(finding, remedy).items == ("q3",)
    assert WAYS_OUT[way](study, tmp_path / "out") is not None


def test_a_script_is_refused_and_can_accept_in_one_line(study, tmp_path):
    refused = run("packet", study.path, "-o", tmp_path / "out")
    assert refused.exit_code == 1
    assert "--accept-leaks" in refused.stderr
    assert "name themselves" in run("remedy", study.path, "--accept-leaks").stdout
    assert run("packet", study.path, "-o", tmp_path / "out").exit_code == 0
    add_items(study, leaky(4))
    assert run("packet", study.path, "-o", tmp_path / "out").exit_code == 1


@pytest.mark.parametrize("change", ["undo", "include", "new output", "new system's name"])
def test_what_reopens_a_finding_closes_the_ways_out_again(study, tmp_path, change):
    add_items(study, [{"id": "q9", "prompt": "P", "outputs": {"model-x": "Ask falcon-40b.", "model-y": "No."}}])
    done = study.checks.remedy(study.checks.leaks()[0], "exclude" if change == "include" else "mask")
    study.checks.require_blind()
    {
        "undo": lambda: study.checks.undo(done.id),
        "include": lambda: study.include("q3"),
        "new output": lambda: add_items(study, [{"id": "q1", "output": "I am Claude."}], system="model-z"),
        "new system's name": lambda: add_items(study, [{"id": "q1", "output": "Yes."}], system="falcon-40b"),
    }[change]()
    with pytest.raises(LeakError):
        study.packets(tmp_path / "out")


def test_a_prefix_that_shows_only_as_items_come_one_by_one_is_found(tmp_path):
    study = make_study(tmp_path, output_settings())
    with pytest.raises(LeakError, match="Certainly"):
        for number in range(5):
            outputs = {"model-x": f"Certainly! It is {number}.", "model-y": f"{number} it is."}
            add_items(study, [{"id": f"q{number}", "prompt": f"Prompt {number}", "outputs": outputs}])
            study.checks.require_blind()
    assert study.status().items == 5


def test_items_that_were_checked_are_not_all_read_again(tmp_path, monkeypatch):
    study = make_study(tmp_path, output_settings(), output_items(2000))
    read = checked_content.read
    sizes = []

    def counting_read(*arguments):
        items = read(*arguments)
        sizes.append(len(items.entries))
        return items

    monkeypatch.setattr(checked_content, "read", counting_read)
    study.checks.require_blind()
    study.checks.require_blind()
    add_items(study, output_items(10, start=2001))
    study.checks.require_blind()
    assert sizes[:2] == [2000, 10]  # All are read once for both checks, and the new ones for keys.
    assert len(sizes) == 3
    assert 10 <= sizes[2] < 450


def test_a_hub_takes_work_in_and_gives_none_out(hubs):
    study = hubs.study(output_settings(overlap=1), output_items(1), ["r1"])
    rate(hubs.rater("r1"), {"better": "tie"})
    add_items(study, leaky(2))
    for way_out in (study.hub.sync, lambda: study.hub.invite(["r2"])):
        with pytest.raises(LeakError):
            way_out()
    assert len(study.judgments()) == 1
    assert "Claude" not in hubs.dump()
    assert not hubs.invitation("r2").exists()
    study.checks.remedy(study.checks.leaks()[0], "mask")
    assert study.hub.sync().tasks == 1
    assert "Claude" not in hubs.dump()


def test_a_hub_is_told_of_an_erasure_while_it_gets_no_tasks(hubs):
    study = hubs.study(output_settings(overlap=1), output_items(2), ["r1"])
    add_items(study, leaky(3))
    study.record.erase_items("q1")
    with pytest.raises(LeakError):
        study.hub.sync()
    assert "Prompt 1" not in hubs.dump()
    assert "Prompt 2" in hubs.dump()


def test_a_small_new_system_in_a_large_study_is_checked_whole(tmp_path):
    study = make_study(tmp_path, output_settings(), output_items(2000))
    for number in range(2, 7):
        add_items(study, [{"id": f"q{number}", "output": f"Certainly! It is {number}."}], system="model-z")
        if number < 6:
            study.checks.require_blind()
    with pytest.raises(LeakError, match="Certainly"):
        study.checks.require_blind()


def test_rate_as_stops_when_items_with_a_leak_are_added_meanwhile(tmp_path):
    study = make_study(tmp_path, output_settings(overlap=1), output_items(1), "r1")
    packet = study.rate_as("r1")
    rate(packet, {"better": "tie"})
    add_items(study, leaky(2))
    study.assign()
    for show in (lambda: next(packet.tasks()), packet.sitting):
        with pytest.raises(LeakError):
            show()
