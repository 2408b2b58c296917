"""A system's habitual first words are found, and chance likenesses are not."""

import json
from collections import Counter, defaultdict

import pytest
from alike_runs import agent_run, agent_settings
from studies import make_study, output_settings

from annotator import LeakError, Packet
from annotator.lead.checks import openings

VERBS = ("Fix", "Read", "Move", "Copy", "Test", "Sort", "Load", "Send", "Mend", "Open")


def text_findings(folder, outputs, with_habit, habit="Here are {}", others=0):
    def text(number, times):
        return (habit if number < times else VERBS[number % 10] + " {}").format(f"thing {number}.")

    items = [
        {"id": f"q{n}", "prompt": f"Ask {n}", "outputs": {"model-x": text(n, with_habit), "model-y": text(n, others)}}
        for n in range(outputs)
    ]
    with make_study(folder, output_settings(), items) as study:
        return study.checks.leaks()


def test_an_opening_of_most_outputs_is_found_with_its_counts(tmp_path):
    (finding,) = text_findings(tmp_path, 40, 28, others=2)
    assert (finding.kind, len(finding.items), finding.remedies) == ("opening", 28, ("accept",))
    assert "'Here are thing' in 28 of 40 outputs, and the others in 2 of 40" in finding.message


@pytest.mark.parametrize(
    ("arguments", "kinds"),
    [
        ({"outputs": 40, "with_habit": 20}, []),
        ({"outputs": 40, "with_habit": 28, "others": 12}, []),
        ({"outputs": 12, "with_habit": 8}, []),
        ({"outputs": 40, "with_habit": 28, "habit": "Yes"}, []),
        ({"outputs": 40, "with_habit": 40}, ["prefix"]),
    ],
    ids=["half", "shared", "few", "the whole answer", "always"],
)
def test_other_starts_are_no_opening(tmp_path, arguments, kinds):
    assert [finding.kind for finding in text_findings(tmp_path, **arguments)] == kinds


def test_an_opening_of_all_outputs_is_found_though_the_space_before_it_varies(tmp_path):
    items = []
    for number in range(20):
        space = " " * (number % 2)
        outputs = {"model-x": f"{space}Here is {number}.", "model-y": f"{space}{VERBS[number % 10]} {number}."}
        items.append({"id": f"q{number}", "prompt": f"Ask {number}", "outputs": outputs})
    with make_study(tmp_path, output_settings(), items) as study:
        assert [finding.kind for finding in study.checks.leaks()] == ["opening"]


def test_an_agents_announcements_block_sending_until_every_systems_are_masked(tmp_path):
    items = [
        {
            "id": topic,
            "task": f"Fix the {topic}.",
            "outputs": {
                "alpha": agent_run(topic, says="I will look at {}"),
                "beta": agent_run(topic, says="Peeking at {}" if topic < "part2" else ""),
            },
        }
        for topic in (f"part{verb}" if number else "part1" for number, verb in enumerate((*VERBS, "Zip", "Tie")))
    ]
    with make_study(tmp_path, agent_settings(), items, ["r1", "r2"]) as study:
        with pytest.raises(LeakError, match="I will look"):
            study.packet("r1", tmp_path / "r1.packet")
        (finding,) = study.checks.remedy_safely().open
        study.checks.remedy(finding, "mask")
        with Packet.open(study.packet("r1", tmp_path / "r1.packet")) as packet:
            sent = " ".join(str(output) for task in packet.tasks() for output in task.outputs.values())
    assert "part1 is fixed" in sent
    assert "I will" not in sent
    assert "Peeking" not in sent


def test_of_alpaca_evals_systems_only_claude_has_an_opening(shared_data):
    times = defaultdict(Counter)
    outputs = Counter()
    for path in (shared_data / "items/alpaca_eval").rglob("*.json"):
        for row in json.loads(path.read_text(encoding="utf-8")):
            if "output" in row:
                times[row["generator"]].update(openings.openings_of(row["output"]))
                outputs[row["generator"]] += 1
    assert len(outputs) == 4
    assert {system: habit.words for system, habit in openings.habits(times, outputs).items()} == {"claude-2": "Here"}
