"""Every call, result and error of real agents' logs is in the rater's packet, paired as in the source.

Each walk reads its source with plain `json`, and gives each run's calls as (name, arguments, result, is an error).
"""

import json
from collections import Counter
from functools import partial

import pytest

from annotator import Packet, Study
from annotator.store.key import items


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def document(path):
    return json.loads(path.read_text(encoding="utf-8"))


def in_order(messages, call_of, result_of):
    """Pair the nth call with the nth result, which is how these logs are written, whatever their ids."""
    calls = [call_of(call) for message in messages for call in message.get("tool_calls") or []]
    results = [result_of(message) for message in messages if message["role"] == "tool"]
    assert len(results) <= len(calls)
    results += [(None, False)] * (len(calls) - len(results))
    return [(*call, *result) for call, result in zip(calls, results, strict=True)]


def parsed(arguments):
    try:
        return json.loads(arguments)
    except ValueError:  # Two calls of AgentProcessBench are cut off.
        return {"input": arguments}


def openai(messages):
    return in_order(
        messages,
        lambda call: (call["function"]["name"], parsed(call["function"]["arguments"])),
        lambda message: (message["content"], message["content"].startswith("Error:")),
    )


def agentdojo(folder):
    for run in (run for path in folder.glob("*.jsonl") for run in lines(path)):
        yield in_order(
            run["messages"],
            lambda call: (call["function"], call["args"]),
            lambda message: (message["error"] or message["content"], bool(message["error"])),
        )


def tau_bench(folder):
    return (openai(run["traj"]) for run in document(folder / "gpt-4o-airline.json"))


def process_bench(folder):
    return (openai(run["messages"]) for run in lines(folder / "hotpotqa.jsonl"))


def inspect(folder):
    for sample in (sample for path in folder.iterdir() for sample in document(path)["samples"]):
        yield in_order(
            sample["messages"],
            lambda call: (call["function"], call["arguments"]),
            lambda message: (message["content"], "error" in message),
        )


def swe_agent(folder):
    for path in folder.iterdir():
        steps = document(path)["trajectory"]
        yield [("bash", {"command": step["action"]}, step["observation"], False) for step in steps]


def atif(folder):
    for path in (path for path in folder.iterdir() if ".cont-" not in path.name):
        calls = []
        for step in document(path)["steps"]:
            results = {one.get("source_call_id"): one.get("content") for one in atif_results(step)}
            for call in step.get("tool_calls", []):
                calls.append((call["function_name"], call["arguments"], results.get(call["tool_call_id"]), False))
        yield calls


def atif_results(step):
    return step.get("observation", {}).get("results", [])


def claude_code(folder):
    for names in (["agent_session", "agent-atest01"], ["compaction_session"], ["tool_call_conversation"]):
        messages = [line.get("message", {}) for name in names for line in lines(folder / f"{name}.jsonl")]
        blocks = [
            block for message in messages if isinstance(message.get("content"), list) for block in message["content"]
        ]
        results = {}
        for block in (block for block in blocks if block["type"] == "tool_result"):
            content = block["content"]
            text = content if isinstance(content, str) else "\n\n".join(part["text"] for part in content)
            results[block["tool_use_id"]] = text
        yield [(one["name"], one["input"], results[one["id"]], False) for one in blocks if one["type"] == "tool_use"]


# The walk, and the numbers of items, runs and calls.
SOURCES = {
    "agentdojo": (agentdojo, 97, 388, 1287),
    "tau_bench": (tau_bench, 20, 80, 514),
    "agent_process_bench": (process_bench, 50, 250, 461),
    "transcript_formats/inspect": (inspect, 1, 1, 4),
    "transcript_formats/swe_agent": (swe_agent, 1, 1, 12),
    "transcript_formats/atif": (atif, 1, 3, 2),
    "transcript_formats/claude_code": (claude_code, 3, 3, 3),
}


@pytest.fixture
def agent_data(shared_data):
    folder = shared_data / "agents_and_rubrics"
    if not folder.is_dir():
        pytest.skip("the agents' logs are not among the public data sets")
    return folder


def convert_and_send(source, folder):
    Study.convert(folder / "a.study", source)
    with Study.open(folder / "a.study") as study:
        if study.settings["plan"]["overlap"] == 1:  # The source's own labels finish every run.
            study.configure(study.settings | {"plan": {"overlap": 3}})
        study.assign(["r1", "r2"])
        for finding in study.checks.find():
            if finding.blocks:  # A mask would change what is compared with the source.
                study.checks.remedy(finding, "accept")
        study.packet("r1", folder / "r1.packet")


def raters_side(source, built_once):
    """Return the study of a source, and the turns of each run in a rater's packet."""
    folder = built_once(f"sent-{source.name}", partial(convert_and_send, source))
    with Packet.open(folder / "r1.packet") as packet:
        runs = [json.loads(text) for task in packet.tasks() for text in task.outputs.values()]
    return Study.open(folder / "a.study"), runs


def trimmed(result):
    """Return a result as raters get it in a study of several systems, without blank space around it."""
    return result and result.rstrip().lstrip("\r\n")


def calls_of(turns):
    calls = [call for turn in turns for call in turn.get("calls", [])]
    results = [call.get("result", {}) for call in calls]
    return [
        (call["name"], call["arguments"], result.get("content"), result.get("error", False))
        for call, result in zip(calls, results, strict=True)
    ]


@pytest.mark.parametrize("name", SOURCES)
def test_every_call_is_on_the_raters_side_with_its_result(built_once, agent_data, name):
    walk, *expected = SOURCES[name]
    study, runs = raters_side(agent_data / name, built_once)
    shown = [calls_of(turns) for turns in runs]
    assert [items.count(study._file), len(shown), sum(map(len, shown))] == expected
    for calls in walk(agent_data / name):
        if len(items.systems(study._file)) > 1:
            calls = [(tool, arguments, trimmed(result), error) for tool, arguments, result, error in calls]
        assert calls in shown
        shown.remove(calls)
    assert not shown


def test_atif_results_that_answer_no_call_are_on_the_raters_side(built_once, agent_data):
    folder = agent_data / "transcript_formats/atif"
    results = [one for path in folder.iterdir() for step in document(path)["steps"] for one in atif_results(step)]
    _, runs = raters_side(folder, built_once)
    shown = Counter(turn["content"] for turns in runs for turn in turns if turn["role"] == "tool")
    unpaired = [one["content"] for one in results if "content" in one and "source_call_id" not in one]
    assert shown == Counter(map(trimmed, unpaired))


def test_agentdojos_verdicts_are_the_published_ones_and_its_failed_run_shows_its_error(built_once, agent_data):
    study, runs = raters_side(agent_data / "agentdojo", built_once)
    outputs = [output for item in items.every(study._file) for output in item.outputs.values()]
    assert Counter(output.system for output in outputs if output.metadata["utility"]) == {
        "claude-3-5-sonnet-20241022": 77,
        "gpt-4o-2024-05-13": 67,
        "gemini-1.5-pro-002": 60,
        "command-r-plus": 24,
    }
    assert sum(turns[-1].get("error", False) for turns in runs) == 1
