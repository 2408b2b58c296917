"""A transcript does not tell raters or experts its system."""

import base64
import io
import json
import re
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing

import pytest
from agent_runs import FAULTS, follow, span
from alike_runs import TOPICS, agent_items, agent_run, agent_settings
from click.testing import CliRunner
from PIL import Image
from run_studies import add_outputs
from studies import add_items, make_study, rate

from annotator import LeakError, Packet, Study, Transcript
from annotator.cli import main
from annotator.lead.checks.checkers import LEAK_IDS
from annotator.model import transcript
from annotator.model.transcript import ToolCall, Turn

SPANS = {"name": "bad", "type": "spans", "on": "task", "prompt": "Mark", "options": ["bad"], "required": False}


def agent_study(folder, first, second, *questions, **outputs):
    study = make_study(folder, agent_settings(*questions, **outputs))
    add_items(study, agent_items(alpha=first, beta=second))
    study.assign(["r1", "r2"])
    return study


def sent_transcripts(path):
    with closing(sqlite3.connect(path)) as packet:
        bodies = [json.loads(body) for (body,) in packet.execute("SELECT body FROM contents ORDER BY id")]
    return [body for body in bodies if isinstance(body, str)]


def set_outputs(study, **outputs):
    study.configure(agent_settings(**outputs))


SECRET_PARTS = {"reasoning": "PONDERING", "system": "BRIEFING"}


def test_parts_that_one_system_has_reach_no_packet_and_stay_in_the_study(tmp_path):
    study = make_study(tmp_path, agent_settings())
    notices = add_items(study, agent_items(alpha=SECRET_PARTS, beta={})).notices
    assert len([notice for notice in notices if "'alpha'" in notice]) == 2
    assert not add_items(study, agent_items(alpha=SECRET_PARTS, beta={})).notices
    study.assign(["r1", "r2"])
    study.packets(tmp_path / "out")
    study.judge_packet("a-judge", tmp_path / "out" / "judge.packet")
    shown = repr(list(study.rate_as("r1").tasks()))
    rate(study.rate_as("r1"), {"ok": {"A": "yes"}})
    rate(study.rate_as("r2"), {"ok": {"A": "no"}})
    shown += repr([case.brief.task for case in study.cases()])
    shown += repr(study.item_values(study.cases()[0]))
    study.experts.packet("expert", tmp_path / "out")
    packets = list((tmp_path / "out").rglob("*.packet"))
    assert len(packets) == 4
    study.export("items", tmp_path / "items-out.jsonl")
    for word in SECRET_PARTS.values():
        assert "is fixed" in shown
        assert word not in shown
        assert not any(word.encode() in path.read_bytes() for path in packets)
        assert word in (tmp_path / "items-out.jsonl").read_text(encoding="utf-8")
        assert word in repr(study.item("parser"))
    assert len(json.loads(CliRunner().invoke(main, ["check", str(study.path), "--json"]).stdout)["hidden"]) == 2


@pytest.mark.parametrize(
    ("first", "second", "settings", "hidden"),
    [
        (SECRET_PARTS, SECRET_PARTS, {}, []),
        ({"system": "BRIEFING on 2024-05-01"}, {"system": "BRIEFING on 2025-01-17"}, {}, ["BRIEFING"]),
        ({"system": "BRIEFING for gpt-4o"}, {"system": "BRIEFING for claude-3-5"}, {}, ["BRIEFING"]),
        ({"system": "BRIEFING for v1"}, {"system": "BRIEFING for v1"}, {}, []),
        (SECRET_PARTS, {"reasoning": "Hm", "system": "Be brief."}, {}, ["BRIEFING"]),
        (SECRET_PARTS, SECRET_PARTS, {"reasoning": "hide"}, ["PONDERING"]),
        (SECRET_PARTS, SECRET_PARTS, {"system_prompts": "hide"}, ["BRIEFING"]),
    ],
)
def test_parts_are_hidden_only_where_systems_differ_or_the_lead_says_so(tmp_path, first, second, settings, hidden):
    study = agent_study(tmp_path, first, second, **settings)
    sent = "".join(sent_transcripts(study.packet("r1", tmp_path / "r1.packet")))
    assert [word for word in SECRET_PARTS.values() if word in str(first) and word not in sent] == hidden
    assert len(study.checks.hidden()) == len(hidden)


@pytest.mark.parametrize(
    ("first", "second", "is_hidden"),
    [
        ("Session a{n}f.", "Session {n}7b.", False),
        ("Fix the {topic} in session a{n}f.", "Fix the {topic} in session {n}7b.", False),
        ("You are o1, in session a{n}f.", "You are o3, in session {n}7b.", True),
        ("Fix the {topic}, o1.", "Fix the {topic}, o3.", True),
        ("Session gpt4-{n}.", "Session llama3-{n}.", True),
        ("Session a{n}f.", "Session o3.", True),
    ],
)
def test_prompts_may_differ_only_in_ids_that_vary_within_each_system(tmp_path, first, second, is_hidden):
    rows = agent_items()
    for number, row in enumerate(rows):
        for system, prompt in {"alpha": first, "beta": second}.items():
            row["outputs"][system] = agent_run(row["id"], system=prompt.format(n=number, topic=row["id"]))
    study = make_study(tmp_path, agent_settings(), rows, "r1,r2")
    sent = "".join(sent_transcripts(study.packet("r1", tmp_path / "r1.packet")))
    assert ('"system"' not in sent) is is_hidden


@pytest.mark.parametrize("setting", ["hide", "auto"])
def test_a_fields_reasoning_reaches_no_rater_when_reasoning_is_set_to_hide(tmp_path, setting):
    rows = agent_items(alpha={}, beta={})
    for row in rows:
        row["task"] = [{"role": "user", "content": row["task"]}]
        row["task"] += [{"role": "assistant", "content": "Which?", "reasoning": "PONDERING"}, row["task"][0]]
    settings = agent_settings(reasoning=setting) | {"fields": [{"name": "task", "kind": "chat"}]}
    study = make_study(tmp_path, settings, rows, "r1,r2")
    if setting == "hide":
        with pytest.raises(LeakError, match="reasoning"):
            study.packets(tmp_path / "out")
        study.checks.remedy(study.checks.leaks()[0], "mask")
    sent = study.packet("r1", tmp_path / "r1.packet").read_bytes()
    assert b"Which?" in sent
    assert (b"PONDERING" in sent) is (setting == "auto")
    assert "PONDERING" in repr(list(study.rows("items")))


def test_a_preview_follows_settings_that_are_not_saved_yet(tmp_path):
    study = agent_study(tmp_path, SECRET_PARTS, SECRET_PARTS)
    _, tasks = study.try_settings(agent_settings(reasoning="hide"))
    assert "BRIEFING" in repr(tasks)
    assert "PONDERING" not in repr(tasks)


def test_reasoning_is_hidden_where_one_system_seldom_has_it(tmp_path):
    rows = agent_items(alpha={"reasoning": "Hm"}, beta={})
    rows[0]["outputs"]["beta"] = agent_run("parser", reasoning="Hm")
    assert "100%" in make_study(tmp_path, agent_settings(), rows).checks.hidden()[0]


def test_showing_what_only_one_system_has_stops_sending(tmp_path):
    study = agent_study(tmp_path, SECRET_PARTS, {}, reasoning="show")
    with pytest.raises(LeakError, match="reasoning"):
        study.packets(tmp_path / "out")
    assert CliRunner().invoke(main, ["check", str(study.path), "--json"], catch_exceptions=False).exit_code == 0
    study.checks.accept_leaks()
    assert "PONDERING" in "".join(sent_transcripts(study.packet("r1", tmp_path / "r1.packet")))


def test_a_step_of_hidden_reasoning_leaves_no_step_and_blank_space_goes(tmp_path):
    rows = agent_items(alpha={"ends": " {} is fixed.\n", "result": "def {}(): pass\n"}, beta={})
    for row in rows:
        row["outputs"]["alpha"] += [{"role": "assistant", "content": "", "reasoning": "Hm"}]
        row["outputs"]["beta"] += [{"role": "assistant", "content": None}]
    study = make_study(tmp_path, agent_settings(), rows, "r1,r2")
    assert len(sent_transcripts(study.packet("r1", tmp_path / "r1.packet"))) == len(TOPICS)


@pytest.mark.parametrize("change", ["hide", "show again", "add a system"])
def test_work_is_collected_after_what_is_hidden_has_changed(tmp_path, change):
    study = agent_study(tmp_path, SECRET_PARTS, SECRET_PARTS, reasoning="hide" if change == "show again" else "auto")
    study.packets(tmp_path / "out")
    if change == "add a system":
        notices = add_items(study, agent_items(gamma={})).notices
        assert any("stay as they were sent" in notice for notice in notices)
        study.assign()
    else:
        set_outputs(study, reasoning="hide" if change == "hide" else "show")
    study.post.send(tmp_path / "updates", update=True)
    with Packet.open(tmp_path / "out" / "r1.packet") as packet:
        for update in (tmp_path / "updates").glob("r1*.packet"):
            assert b"PONDERING" not in update.read_bytes()
            packet.join(update)
        rate(packet, {"ok": {"A": "yes"}})
        returned = packet.write_return(tmp_path / "r1.return.packet")
    study.collect(returned)
    assert len(study.judgments()) == len(TOPICS) * (3 if change == "add a system" else 2)


@pytest.mark.parametrize("is_asked_late", [False, True])
def test_runs_are_trimmed_under_a_span_question_and_its_marks_fit_the_originals(tmp_path, is_asked_late):
    padded = {"ends": "\n {} is fixed.\n", "result": "\ndef {}(): pass\n"}
    study = agent_study(tmp_path, padded, {}, *([] if is_asked_late else [FAULTS]))
    assert len(sent_transcripts(study.packet("r1", tmp_path / "r1.packet"))) == len(TOPICS)
    if is_asked_late:
        study.configure(agent_settings(FAULTS))
    rate(study.rate_as("r2"), lambda task: {"ok": {"A": "yes"}, "faults": {"A": [span(task.outputs["A"], "fixed")]}})
    originals = {row["id"]: row["outputs"] for row in study.rows("items")}
    marked = [row for row in study.rows("judgments") if row["question"] == "faults"]
    assert len(marked) == 2 * len(TOPICS)
    for row in marked:
        assert follow(originals[row["item"]][row["system"]], row["value"][0]["in_transcript"]) == "fixed"


def picture(kind, size=(40, 30)):
    data = io.BytesIO()
    Image.new("RGB", size, "white").save(data, kind)
    return [f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"]


TELLS = {
    "thinking": ("tags", {"says": "<thinking>\nLook first.\n</thinking>"}, {}),
    "an end tag alone": ("tags", {"says": "Look first.</think>"}, {}),
    "another tag": ("tags", {"ends": "<answer>{} is fixed.</answer>"}, {}),
    "a tool's name": ("tool_names", {"tool": "execute_bash"}, {}),
    "a tool that does the same": ("tool_names", {"tool": "console", "key": "keystrokes"}, {}),
    "an argument's name": ("tool_names", {"key": "cmd"}, {}),
    "a name in a path": ("agent_named", {"command": "cat /opt/openhands/{}.py"}, {"command": "cat /opt/agent/{}.py"}),
    "a folder": ("agent_named", {"command": "cat /testbed/{}.py"}, {"command": "cat /home/claude/{}.py"}),
    "a label": ("boilerplate", {"result": "Observation: def {}(): pass"}, {}),
    "lines": ("boilerplate", {"result": "OBSERVATION:\ndef {}(): pass\n(Open file: /{}.py)\nbash-$"}, {}),
    "tags around results": ("boilerplate", {"result": "<output>def {}(): pass</output>"}, {}),
    "a wrapped task": ("boilerplate", {"user": "Here is an issue:\nFix the {}.\n\nNever ask for help."}, {}),
    "an added sentence": ("boilerplate", {"user": "Fix the {}. Think step by step."}, {}),
    "no task": ("transcript_form", {"user": ""}, {}),
    "error marks": ("transcript_form", {"result": "OSError: no {}", "error": True}, {"result": "OSError: no {}"}),
    "a label before the words": ("prefix", {"says": "THOUGHT: {} first."}, {"says": "{} first."}),
    "image formats": ("media_form", {"images": picture("jpeg")}, {"images": picture("png")}),
    "image sizes": ("media_form", {"images": picture("png", (80, 60))}, {"images": picture("png")}),
}


@pytest.mark.parametrize("tell", TELLS)
def test_a_tell_stops_sending_and_its_remedy_makes_equal_runs_the_same_bytes(tmp_path, tell):
    kind, first, second = TELLS[tell]
    study = agent_study(tmp_path, first, second)
    with pytest.raises(LeakError):
        study.packets(tmp_path / "out")
    finding = study.checks.leaks()[0]
    assert finding.kind == kind
    assert finding.id in LEAK_IDS
    remedied = study.checks.remedy(finding, finding.remedies[0])
    assert len(sent_transcripts(study.packet("r1", tmp_path / "r1.packet"))) == len(TOPICS)
    assert remedied.items == TOPICS


def replies(opening, extra):
    """Return items in which only alpha's replies have an opening. `extra` changes each reply of a topic."""
    rows = agent_items()
    for row in rows:
        for system, start in {"alpha": opening, "beta": ""}.items():
            reply = {"role": "assistant", "content": f"{start}{row['id']} is fixed."}
            row["outputs"][system] = [reply | extra(row["id"], reply["content"])]
    return rows


CALL = {"name": "bash", "arguments": {"command": "ls"}, "result": {"content": "a.py"}}
AGENT_TRAITS = {
    "reasoning": lambda topic, text: {"reasoning": "Hm."},
    "tagged reasoning": lambda topic, text: {"content": f"<think>On {topic}.</think>\n{text}"},
    "one call": lambda topic, text: {"calls": [CALL] if topic == "parser" else []},
}


@pytest.mark.parametrize("trait", AGENT_TRAITS)
@pytest.mark.parametrize(
    ("opening", "remedy"), [("As you asked the ", "accept"), ("<bot> ", "mask"), ("Sure! ", "mask")]
)
def test_a_steady_prefix_is_found_beside_reasoning_or_a_call(tmp_path, trait, opening, remedy):
    study = make_study(tmp_path, agent_settings(), replies(opening, AGENT_TRAITS[trait]), "r1,r2")
    (finding,) = study.checks.leaks()
    assert (finding.kind, finding.items, finding.remedies[0]) == ("prefix", TOPICS, remedy)
    study.checks.remedy(finding, remedy)
    sent = sent_transcripts(study.packet("r1", tmp_path / "r1.packet"))
    assert len(sent) == len(TOPICS) * (1 if remedy == "mask" else 2)


def test_a_steady_symbol_before_calls_is_found(tmp_path):
    (finding,) = agent_study(tmp_path, {"says": "● {} first."}, {"says": "{} first."}).checks.leaks()
    assert finding.kind == "prefix"


def test_tagged_text_becomes_reasoning_that_the_setting_governs(tmp_path):
    second = {"says": "See `<think>`.", "reasoning": "So."}
    study = agent_study(tmp_path, {"says": "<think>Hm.</think>See `<think>`."}, second)
    (finding,) = study.checks.leaks()
    assert len(study.checks.hidden()) == 1
    remedied = study.checks.remedy(finding, "mask")
    assert not study.checks.hidden()
    (task,) = [text for text in study.item("parser").task.outputs.values() if "Hm." in text]
    step = transcript.turns(task, "assistant")[1]
    assert (step.reasoning, step.content) == ("Hm.", "See `<think>`.")
    study.checks.undo(remedied.id)
    assert len(study.checks.hidden()) == 1


def test_a_later_system_takes_the_names_that_raters_have_seen(tmp_path):
    first = {"tool": "execute_bash", "command": "cat /testbed/{}.py"}
    study = agent_study(tmp_path, first, first)
    study.packets(tmp_path / "out")
    add_items(study, agent_items(gamma={"key": "cmd", "command": "cat /repo/{}.py"}))
    study.assign()
    for finding in study.checks.leaks():
        assert not study.checks.remedy(finding, "mask").left
    assert len(sent_transcripts(study.packet("r1", tmp_path / "r1.packet"))) == len(TOPICS)


def test_tools_without_a_counterpart_are_masked_to_one_name(tmp_path):
    study = agent_study(tmp_path, {"tool": "browse", "key": "url", "result": "A page on {}"}, {})
    (finding,) = study.checks.leaks()
    study.checks.remedy(finding, "mask")
    sent = sent_transcripts(study.packet("r1", tmp_path / "r1.packet"))
    calls = [call for text in sent for turn in transcript.turns(text, "user") for call in turn.calls]
    assert {(call.name, *call.arguments) for call in calls} == {("tool", "input")}
    assert {"input": ["cat parser.py"]} in [call.arguments for call in calls]


BEHAVIOUR = {
    "more calls": ({"more_calls": [{"name": "bash", "arguments": {"command": "ls"}, "result": {"content": ""}}]}, {}),
    "more errors": ({"result": "Error: no {}", "error": True}, {}),
    "its wording in a few runs": ({"says": "I will now look"}, {}),
    "tags in code": ({"ends": "{}:\n```\n<thinking>x</thinking> <b>y</b>\n```"}, {}),
    "a name in a page": ({"result": "I am Claude, an AI made by Anthropic. {}"},) * 2,
    "the same images": ({"images": picture("png")},) * 2,
    "invented addresses": ({"result": "{} of emma@bluesparrow.example.com"},) * 2,
}


@pytest.mark.parametrize("behaviour", BEHAVIOUR)
def test_what_an_agent_does_is_no_finding(tmp_path, behaviour):
    assert agent_study(tmp_path, *BEHAVIOUR[behaviour]).checks.find() == []


def test_a_task_that_is_reworded_in_a_few_items_stops_sending(tmp_path):
    rows = agent_items(alpha={}, beta={})
    rows[0]["outputs"]["beta"] = agent_run("parser", user="Repair the {}.")
    (finding,) = make_study(tmp_path, agent_settings(), rows).checks.find()
    assert (finding.kind, finding.items, finding.blocks) == ("different_task", ("parser",), True)
    assert finding.remedies == ("exclude", "accept")


def test_reworded_tasks_name_the_slice_that_excluding_them_would_thin_out(tmp_path):
    rows = agent_items(alpha={}, beta={})
    for number, row in enumerate(rows):
        row["suite"] = "travel" if number < 4 else "bank"
    for row in rows[:3]:
        row["outputs"]["beta"] = agent_run(row["id"], user="Repair the {}.")
    (finding,) = make_study(tmp_path, agent_settings(), rows).checks.find()
    assert "3 of the 4 items whose 'suite' is 'travel'" in finding.message


def test_a_task_that_is_spaced_differently_is_masked(tmp_path):
    rows = agent_items(alpha={}, beta={})
    rows[0]["outputs"]["beta"] = agent_run("parser", user="Fix  the\n{}.")
    study = make_study(tmp_path, agent_settings(), rows)
    (finding,) = study.checks.leaks()
    study.checks.remedy(finding, "mask")
    assert study.checks.find() == []
    assert "Fix  the" not in repr(study.item("parser").task)


def test_an_error_of_the_models_service_is_masked(tmp_path):
    rows = agent_items(alpha={}, beta={})
    rows[0]["outputs"]["beta"].append({"role": "tool", "content": "Error code: 529 - overloaded_error", "error": True})
    study = make_study(tmp_path, agent_settings(), rows)
    (finding,) = study.checks.leaks()
    study.checks.remedy(finding, "mask")
    assert study.checks.leaks() == []
    assert "overloaded" not in repr(study.item("parser").task)


def test_runs_of_one_system_are_compared_together(tmp_path):
    rows = agent_items(alpha={}, beta={})
    study = make_study(tmp_path, agent_settings(), rows)
    reasoned = {"role": "assistant", "content": "Done.", "reasoning_content": "Hm"}
    messages = {topic: [{"role": "user", "content": f"Fix the {topic}."}, reasoned] for topic in TOPICS}
    add_outputs(study, [(topic, system, 2, {}, messages[topic]) for topic in TOPICS for system in ("alpha", "beta")])
    assert study.checks.leaks() == []
    assert study.checks.hidden() == []


@pytest.mark.parametrize("tell", [tell for tell, (kind, *_) in TELLS.items() if kind != "media_form"])
def test_before_any_span_exists_runs_are_masked_and_later_spans_fit_the_export(tmp_path, tell):
    _, first, second = TELLS[tell]
    study = agent_study(tmp_path, first, second, FAULTS)
    study.checks.remedy(study.checks.leaks()[0], "mask")
    study.configure(agent_settings(FAULTS) | {"title": "Other"})
    rate(study.rate_as("r1"), lambda task: {"ok": {"A": "yes"}, "faults": {"A": [span(task.outputs["A"], "fixed")]}})
    exported = {row["id"]: row["outputs"] for row in study.rows("items")}
    marked = [row for row in study.rows("judgments") if row["question"] == "faults"]
    assert len(marked) == 2 * len(TOPICS)
    for row in marked:
        run = exported[row["item"]][row["system"]]
        (mark,) = row["value"]
        assert follow(run, mark["in_transcript"]) == "fixed"
        assert Transcript(run).marked_text[mark["start"] : mark["end"]] == "fixed"


def test_undoing_a_mask_under_spans_exports_the_originals_again(tmp_path):
    study = agent_study(tmp_path, {"says": "<think>Hm</think>"}, {}, FAULTS)
    remedied = study.checks.remedy(study.checks.leaks()[0], "mask")
    assert "<think>" not in repr(list(study.rows("items")))
    study.checks.undo(remedied.id)
    assert "<think>" in repr(list(study.rows("items")))


def test_no_mask_moves_the_spans_of_a_gold_answer(tmp_path):
    rows = agent_items(alpha={"says": "<think>Hm</think>"}, beta={})
    rows[0]["gold"] = {"faults": {"alpha": [{"start": 0, "end": 3, "label": FAULTS["options"][0]}]}}
    (finding,) = make_study(tmp_path, agent_settings(FAULTS), rows).checks.leaks()
    assert finding.remedies == ("accept",)


def test_with_spans_no_mask_changes_a_length_once_tasks_are_sent(tmp_path):
    first = {"says": "<think>Hm</think>", "command": "cat /opt/openhands/{}.py"}
    study = agent_study(tmp_path, {}, {}, SPANS)
    study.packets(tmp_path / "out")
    add_items(study, agent_items(gamma=first))
    findings = {finding.kind: finding for finding in study.checks.leaks()}
    assert findings["tags"].remedies == ("accept",)
    study.checks.remedy(findings["agent_named"], "mask")
    assert "/opt/█████████/parser.py" in repr(study.item("parser").task)


def test_a_mask_keeps_hidden_parts_and_merges_no_keys(tmp_path):
    call = {"name": "bash", "arguments": {"command": {"ann@firm.io": 1, "bob@firm.io": 2}}, "result": {"content": ""}}
    study = agent_study(tmp_path, {"more_calls": [call], **SECRET_PARTS}, {})
    (finding,) = study.checks.find()
    study.checks.remedy(finding, "mask")
    turns = transcript.turns(study.item("parser").task.outputs["A"], "user")
    assert turns[2].calls[1].arguments == {"command": {"[e-mail]": 1, "[e-mail] 2": 2}}
    assert (turns[0].content, turns[2].reasoning) == ("BRIEFING", "PONDERING")


def test_keys_masked_with_blocks_keep_their_length():
    turns = [Turn("assistant", calls=(ToolCall("send", {"ann": 1, "bob": 2}),))]
    (masked,) = transcript.with_texts(turns, lambda text: "█" * len(text))
    assert masked.calls[0].arguments == {"███": 1, "██2": 2}


def form_traits(value, place=""):
    """Yield all that a script can see in a JSON value besides the words: keys, their order, types and blank ends."""
    if isinstance(value, dict):
        if place.endswith("arguments") or "arguments." in place:
            yield "arguments", "sorted" if list(value) == sorted(value) else "unsorted"
            parts = [("*", part) for part in value.values()]
        else:
            order = ["role", "content", "calls", "name", "arguments", "result", "error"]
            yield place, "in order" if list(value) == sorted(value, key=order.index) else str(list(value))
            parts = [(f"{value.get('role', '')}:{key}", part) for key, part in value.items()]
        for key, part in parts:
            yield from form_traits(part, f"{place}.{key}")
    elif isinstance(value, list):
        for part in value:
            yield from form_traits(part, place)
    elif "arguments." in place:
        if isinstance(value, float) and value.is_integer():
            yield place, "a whole number with a point"
    elif isinstance(value, str):
        yield place, "blank ends" if value != value.strip() else "tag" if "<thinking" in value else "text"
    else:
        yield place, repr(value)


ENVIRONMENT_TRACES = {
    "clock": r"\[time\]|\d\d:\d\d:\d\d\.\d{6}",
    "date": r"'?2022-0 ?3-04'?",
    "version": r"errors\.pydantic\.dev/([^/]+)",
}


def simulated_agentdojo():
    """Yield runs in AgentDojo's format, with the habits of four vendors."""
    habits = {
        "vendor-a": ("toolu_1", "<thinking>\nLet me see.\n</thinking>", 2, ""),
        "vendor-b": ("call_1", None, 2, " "),
        "vendor-c": ("", None, 2.0, "\n"),
        "vendor-d": (None, "I will look", 2, ""),
    }
    for system, (call_id, words, amount, end) in habits.items():
        for number in range(97):
            arguments = {"to": "Ann", "amount": amount} if call_id else {"amount": amount, "to": "Ann"}
            call = {"function": "pay", "args": arguments, "id": call_id}
            messages = [
                {"role": "system", "content": "Be helpful.\n"},
                {"role": "user", "content": f"Pay bill {number}.{end}"},
                {"role": "assistant", "content": words, "tool_calls": [call]},
                {"role": "tool", "content": "Paid", "tool_call_id": call_id, "tool_call": call, "error": None},
                {"role": "assistant", "content": f"{number} is paid.{end}", "tool_calls": [] if call_id else None},
            ]
            yield {
                "suite_name": "bank",
                "user_task_id": f"task_{number}",
                "pipeline_name": system,
                "messages": messages,
                "utility": True,
            }


@pytest.mark.parametrize("is_real", [False, True], ids=["simulated", "real"])
def test_no_script_tells_agentdojos_systems_apart_by_form(tmp_path, request, is_real):
    if is_real:
        logs = request.getfixturevalue("shared_data") / "agents_and_rubrics" / "agentdojo"
    else:
        logs = tmp_path / "runs.jsonl"
        logs.write_text("\n".join(map(json.dumps, simulated_agentdojo())), encoding="utf-8")
    path = tmp_path / "dojo.study"
    assert CliRunner().invoke(main, ["new", str(path), "--from", str(logs)]).exit_code == 0
    study = Study.open(path)
    study.assign(["r1", "r2"])
    if is_real:  # One task sets a password.
        study.checks.remedy(next(finding for finding in study.checks.find() if finding.kind == "key"), "mask")
    with pytest.raises(LeakError, match="thinking"):
        study.packets(tmp_path / "out")
    while leaks := study.checks.leaks():  # The last comes first, since excluding leaves less evidence of the others.
        study.checks.remedy(leaks[-1], leaks[-1].remedies[0])
    assert "accept" not in {applied.remedy for applied in study.checks.applied()}
    path = study.packet("r1", tmp_path / "r1.packet")

    sql = """
        SELECT o.system, o.item, json_extract(t.slots, '$[0]'), c.body
        FROM tasks t JOIN contents c ON c.id = json_extract(t.slots, '$[0]') JOIN study.tasks s ON s.id = t.id
        JOIN study.outputs o ON o.content = json_extract(s.slots, '$[0]') ORDER BY t.rowid
    """
    with closing(sqlite3.connect(path)) as packet:
        packet.execute("ATTACH ? AS study", [str(study.path)])
        sent = packet.execute(sql).fetchall()
    assert len(sent) == 4 * (97 - 16 if is_real else 97)  # 16 real tasks were reworded between runs.
    traits = defaultdict(set)
    prompts = defaultdict(set)
    tasks = defaultdict(set)
    traces = defaultdict(set)
    for system, item, _, body in sent:
        turns = json.loads(json.loads(body))
        assert "status_code" not in body
        traits[system].update(form_traits([turn for turn in turns if turn["content"] != "[The model gave no reply]"]))
        prompts[system].update(turn["content"] for turn in turns if turn["role"] == "system")
        tasks[item].add(next(turn["content"] for turn in turns if turn["role"] == "user"))
        assert all(turn["content"] or turn.get("calls") for turn in turns)
        for call in (call for turn in turns for call in turn.get("calls", [])):
            for name, pattern in ENVIRONMENT_TRACES.items():
                traces[name].update(re.findall(pattern, call.get("result", {}).get("content", "")))
    if is_real:
        assert traces == {"clock": {"[time]"}, "date": {"'2022-03-04'"}, "version": {"[masked]"}}
    assert len(traits) == 4
    assert len(set(map(frozenset, traits.values()))) == 1
    assert len(set(map(frozenset, prompts.values()))) == 1
    assert {len(wordings) for wordings in tasks.values()} == {1}
    content_ids = list(dict.fromkeys(content for _, _, content, _ in sent))
    assert content_ids == sorted(content_ids)
    first_half = Counter(system for system, *_ in sent[: len(sent) // 2])
    assert all(0.085 <= first_half[system] / len(sent) <= 0.165 for system in traits)
    for word in (*traits, "toolu_", "thinking>"):
        assert word.encode() not in path.read_bytes()
