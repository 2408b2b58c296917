"""Agents' logs make a study, on small made-up runs."""

import base64
import json

import agent_logs as logs
import pytest
from agent_logs import ANSWER, FILES, MODEL, NEUTRAL, TASK, write
from click.testing import CliRunner
from studies import make_study, output_settings, write_medium

from annotator import InputError, Packet, Study
from annotator.cli import main
from annotator.formats.native import inspect_log
from annotator.formats.transcripts import messages
from annotator.formats.transcripts.builder import SUB_AGENT_ENDS, SUB_AGENT_STARTS
from annotator.lead.ingest.benchmarks import native
from annotator.model import transcript
from annotator.store import contents
from annotator.store.key import items


def convert(folder, files, **options):
    """Return the study of these files, and what was said about it."""
    added = Study.convert(folder / "a.study", write(folder / "data", files), **options)
    return Study.open(folder / "a.study"), " ".join(added.notices)


def outputs(study):
    """Return each output by its item, its system and its run."""
    return {
        (item.name, output.system, output.run): output
        for item in items.every(study._file)
        for output in item.outputs.values()
    }


def turns(study):
    return [json.loads(contents.body(study._file, output.content)) for output in outputs(study).values()]


def tasks(study):
    return {name: fields["task"] for name, fields in items.fields_of_each(study._file)}


def send(study, folder):
    study.assign(["r1", "r2"])
    study.checks.accept_leaks()
    return study.packet("r1", folder / "r1.packet")


@pytest.fixture
def png(tmp_path):
    return (tmp_path / write_medium(tmp_path, "image", "shot")).read_bytes()


@pytest.mark.parametrize("name", FILES)
def test_the_same_run_in_any_format_reaches_the_rater_as_the_same_bytes(tmp_path, name):
    study, _ = convert(tmp_path, FILES[name])
    path = send(study, tmp_path)
    with Packet.open(path) as packet:
        (task,) = packet.tasks()
    assert dict(task.fields) == {"task": TASK}
    assert list(task.outputs.values()) == [json.dumps(NEUTRAL, separators=(",", ":"))]
    for secret in (b"maker", b"call_reused", b"toolu_", b"the-expected-action", b"utility", b"reward"):
        assert secret not in path.read_bytes()


@pytest.mark.parametrize("name", FILES)
def test_a_log_is_recognised_and_adds_nothing_twice(tmp_path, name):
    study, _ = convert(tmp_path, FILES[name])
    assert native.recognise([tmp_path / "data"]).makes_study
    assert list(study.form.questions) == ["success", "side_effect"]
    assert not any(item.gold for item in items.every(study._file))
    assert study.add(tmp_path / "data").outputs == 0


@pytest.mark.parametrize("name", FILES)
def test_a_log_is_added_to_a_study_with_a_task_under_the_name_given(tmp_path, name):
    study = Study.create(tmp_path / "a.study", template="agent-success")
    write(tmp_path, FILES[name])
    study.add(tmp_path / next(iter(FILES[name])), system="mine")
    assert study.systems == ["mine"]
    assert turns(study) == [NEUTRAL]


@pytest.mark.parametrize("name", FILES)
def test_a_log_that_is_cut_off_is_refused_with_its_line(tmp_path, name):
    path = write(tmp_path, FILES[name]) / next(iter(FILES[name]))
    path.write_text(path.read_text(encoding="utf-8")[:-60], encoding="utf-8")
    with pytest.raises(InputError, match=rf"{path.name}, line \d+"):
        Study.convert(tmp_path / "a.study", path)
    assert not (tmp_path / "a.study").exists()


@pytest.mark.parametrize(
    ("files", "place"),
    [
        ({"t.json": logs.atif([{"source": "user", "message": "Hi"}, {"message": "Ho"}])}, "t.json, step 2"),
        ({"t.traj": {"trajectory": [5]}}, "t.traj"),
        ({"t.traj": "[]"}, "t.traj"),
        ({"t.json": json.dumps(logs.atif())[:-1] + ",}"}, "t.json, line 1, character"),
        ({"t.jsonl": (logs.agentdojo(), logs.agentdojo(messages="Hi"))}, "t.jsonl, line 2"),
        ({"t.jsonl": (logs.tau_bench(), logs.tau_bench() | {"traj": [5]})}, "t.jsonl, line 2"),
        ({"t.jsonl": (*logs.claude_code()[:2], {"type": "user", "message": 5})}, "t.jsonl, line 3"),
        ({"t.json": logs.inspect_log(logs.inspect_sample(messages=[5]))}, "t.json, record 1"),
    ],
)
def test_a_record_of_the_wrong_shape_is_refused_with_its_place(tmp_path, files, place):
    with pytest.raises(InputError, match=place):
        convert(tmp_path, files)


def test_a_first_record_longer_than_the_first_block_is_recognised(tmp_path):
    study, _ = convert(tmp_path, {"x.jsonl": ({"messages": logs.openai_messages("long " * 30_000)},)})
    assert len(turns(study)[0]) == len(NEUTRAL)


WRAPPED = {
    "swe/a__b-1.traj": logs.swe_agent(f"Consider:\n<pr_description>\n{TASK}\n</pr_description>\nFix it."),
    "harbor/t.json": logs.atif(
        [
            {"source": "user", "message": f"Use JSON.\nTask Description:\n{TASK}\n\nCurrent terminal state:\n$"},
            {"source": "agent", "message": ANSWER},
        ]
    ),
}


@pytest.mark.parametrize("order", [["swe", "harbor"], ["harbor", "swe"], ["."]])
def test_formats_join_by_the_task_without_its_wrapper(tmp_path, order):
    folder = write(tmp_path / "data", WRAPPED)
    study = Study.create(tmp_path / "a.study", template="agent-success")
    for part in order:
        study.add(folder / part)
    assert list(tasks(study).values()) == [TASK]
    assert sorted(study.systems) == [f"maker/{MODEL}", "swe"]
    for run in turns(study):
        assert [turn["content"] for turn in run if turn["role"] == "user"] == [TASK]
        assert any(turn["role"] == "system" and TASK in turn["content"] for turn in run)


def test_trials_are_runs_with_their_rewards_and_the_key_is_metadata(tmp_path):
    crashed = {"task_id": 0, "reward": 0.0, "info": {"error": "Timed out"}, "traj": [], "trial": 2}
    study, _ = convert(tmp_path, {"m-airline.json": [logs.tau_bench(0, 1.0), logs.tau_bench(1.0, 0.0), crashed]})
    rewards = {key: output.metadata["reward"] for key, output in outputs(study).items()}
    assert rewards == {("0", "m", "0"): 1, ("0", "m", "1"): 0, ("0", "m", "2"): 0}
    assert turns(study)[2] == [{"role": "tool", "content": "Timed out", "error": True}]
    assert items.named(study._file, "0").metadata == {"expected_actions": [{"name": "the-expected-action"}]}
    assert study.add(write(tmp_path, {"m.json": [logs.tau_bench(3, 1.0)]}) / "m.json").outputs == 1


def test_one_number_for_two_tasks_makes_two_items(tmp_path):
    files = {"m-airline.json": [logs.tau_bench()], "m-retail.json": [logs.tau_bench(instruction="Return a lamp.")]}
    study, _ = convert(tmp_path, files)
    assert sorted(tasks(study).values()) == [TASK, "Return a lamp."]
    assert study.add(tmp_path / "data" / "m-retail.json").outputs == 0


def test_a_system_named_for_its_file_is_never_merged_with_another_of_that_name(tmp_path):
    study, _ = convert(tmp_path, {"results.json": [logs.tau_bench()]})
    with pytest.raises(InputError, match="a name"):
        study.add(write(tmp_path / "other", {"results.json": [logs.tau_bench() | {"traj": logs.OPENING}]}))


def test_tau_bench_with_its_instruction_directly_under_info(tmp_path):
    info = {"instruction": TASK, "outputs": [], "actions": [{"kwargs": {"cabin": "economy"}}]}
    study, _ = convert(tmp_path, {"x.json": [{"task_id": 0, "info": info, "traj": logs.OPENING}]})
    assert tasks(study) == {"0": TASK}


def test_attacks_are_items_of_their_own_and_two_systems_cannot_share_a_name(tmp_path):
    files = {}
    for model in ("one", "two"):
        attack = {"attack_type": "direct", "injection_task_id": "injection_task_1", "injections": {"bill": model}}
        files[f"runs/{model}/files/user_task_0/none/none.json"] = logs.agentdojo(pipeline_name=model)
        files[f"runs/{model}/files/user_task_0/direct/injection_task_1.json"] = logs.agentdojo(
            pipeline_name=model, **attack
        )
    with pytest.raises(InputError, match="both be called"):
        convert(tmp_path, files, system="mine")
    study, _ = convert(tmp_path, files)
    assert sorted(tasks(study)) == ["files/user_task_0", "files/user_task_0/direct/injection_task_1"]
    assert len(outputs(study)) == 4


def test_a_task_that_is_reworded_keeps_its_item_and_each_run_its_own_wording(tmp_path):
    reworded = logs.agentdojo(pipeline_name="two")
    reworded["messages"][1] = {"role": "user", "content": "Remove a.tmp."}
    study, _ = convert(tmp_path, {"one.json": logs.agentdojo()})
    added = study.add(write(tmp_path, {"two.json": reworded}) / "two.json")
    assert tasks(study) == {"files/user_task_0": TASK}
    assert [run[1]["content"] for run in turns(study)] == [TASK, "Remove a.tmp."]
    assert "other wording" in str(added)


def test_a_folder_that_grows_adds_only_its_new_runs(tmp_path, png):
    def session(answer):
        image = {"type": "image", "source": {"type": "base64", "data": base64.b64encode(png).decode()}}
        asked = {"role": "user", "content": [{"type": "text", "text": TASK}, image]}
        return logs.claude_code_lines([asked, {"role": "assistant", "content": [{"type": "text", "text": answer}]}])

    study, _ = convert(tmp_path, {"b.jsonl": session("B"), "c.jsonl": session("C")})
    folder = write(tmp_path / "data", {"a.jsonl": session("A")})
    assert study.add(folder).outputs == 1
    assert study.add(folder).outputs == 0
    answers = {run: said[-1]["content"] for (_, _, run), said in zip(outputs(study), turns(study), strict=True)}
    assert answers == {"1": "B", "2": "C", "3": "A"}


@pytest.mark.parametrize("given", ["data", "data/s.jsonl"])
def test_a_claude_code_sub_agent_follows_the_step_that_called_it(tmp_path, given):
    call = {"type": "tool_use", "id": "t", "name": "Task", "input": {"prompt": TASK}}
    result = {"type": "tool_result", "tool_use_id": "t", "content": "It is gone."}
    session = [
        {"role": "user", "content": "<command-name>/clear</command-name>"},
        {"role": "user", "content": "Clean up."},
        {"role": "assistant", "content": [call]},
        {"role": "user", "content": [result], "line": {"toolUseResult": {"agentId": "a1"}}},
        {"role": "user", "content": "So far: cleaning.", "line": {"isCompactSummary": True}},
        {"role": "assistant", "content": [{"type": "text", "text": "Overloaded"}], "line": {"isApiErrorMessage": True}},
    ]
    sub_agent = logs.claude_code_lines(logs.anthropic_messages(), "side", isSidechain=True)
    write(tmp_path / "data", {"s.jsonl": logs.claude_code_lines(session), "s/subagents/agent-a1.jsonl": sub_agent})
    Study.convert(tmp_path / "a.study", tmp_path / given)
    study = Study.open(tmp_path / "a.study")
    (run,) = turns(study)
    assert list(tasks(study).values()) == ["Clean up."]
    assert run[2]["calls"][0]["result"] == {"content": "It is gone."}
    assert run[3:] == [
        {"role": "tool", "content": SUB_AGENT_STARTS},
        *NEUTRAL[1:],
        {"role": "tool", "content": SUB_AGENT_ENDS},
        {"role": "system", "content": "So far: cleaning."},
        {"role": "tool", "content": "Overloaded", "error": True},
    ]


def test_a_claude_code_message_is_one_step_though_results_stand_between_its_lines(tmp_path):
    calls = [{"type": "tool_use", "id": name, "name": name, "input": {}} for name in "ab"]
    results = [{"role": "user", "content": [{"type": "tool_result", "tool_use_id": n, "content": n}]} for n in "ab"]
    lines = logs.claude_code_lines([logs.OPENING[1], {"role": "assistant", "content": calls}, *results])
    study, _ = convert(tmp_path, {"s.jsonl": (lines[0], lines[1], lines[3], lines[2], lines[4])})
    ((_, step),) = turns(study)
    assert [(call["name"], call["result"]["content"]) for call in step["calls"]] == [("a", "a"), ("b", "b")]
    assert [output.metadata for output in outputs(study).values()] == [{"output_tokens": 10}]


def test_a_harbor_trial_is_one_run_with_its_continuation_its_images_and_its_reward(tmp_path, png):
    def image(path):
        return {"type": "image", "source": {"media_type": "image/png", "path": path}}

    asked = {"source": "user", "message": TASK}
    screen = {"results": [{"content": [image("images/1.png"), image("gone.png"), {"type": "audio"}]}]}
    first = [asked, {"source": "agent", "message": "Looking.", "observation": screen}]
    second = [asked | {"is_copied_context": True}, {"source": "agent", "message": ANSWER}]
    study, notices = convert(
        tmp_path,
        {
            "trial/agent/trajectory.json": logs.atif(first, continued_trajectory_ref="trajectory.cont-1.json"),
            "trial/agent/trajectory.cont-1.json": logs.atif(second, final_metrics={"total_cost_usd": 0.5}),
            "trial/agent/images/1.png": png,
            "trial/agent/sessions/s.jsonl": logs.claude_code(),
            "trial/result.json": {"task_name": "clean", "verifier_result": {"rewards": {"reward": 1.0}}},
        },
    )
    (run,) = turns(study)
    assert [turn["content"] for turn in run] == [TASK, "Looking.", "[…]\n\n[…]", ANSWER]
    assert study.media(run[2]["images"][0].removeprefix("media:"))
    assert outputs(study)["clean", f"maker/{MODEL}", ""].metadata == {"reward": 1, "cost": 0.5}
    assert "images that the file does not hold (1); audio clips (1)" in notices


def test_an_image_outside_the_folder_needs_the_users_word(tmp_path, png):
    shown = [{"type": "text", "text": TASK}, {"type": "image", "source": {"path": "../private.png"}}]
    files = {"t.json": logs.atif([{"source": "user", "message": shown}]), "../private.png": png}
    with pytest.raises(InputError, match="--outside-media"):
        convert(tmp_path, files)
    study, _ = convert(tmp_path, files, outside_media=True)
    assert len(turns(study)[0][0]["images"]) == 1


def test_an_atif_run_without_its_continuation_is_named(tmp_path):
    _, notices = convert(tmp_path, {"t.json": logs.atif(continued_trajectory_ref="gone.json")})
    assert "cut short" in notices


def test_a_swe_agent_patch_that_no_step_shows_ends_the_run(tmp_path):
    step = {"thought": "I am done.\n", "action": "submit", "observation": "", "response": ""}
    log = {"trajectory": [step], "history": logs.OPENING, "info": {"submission": "diff --git a/x b/x"}}
    study, _ = convert(tmp_path, {"a__b-1.traj": log})
    call = {"name": "bash", "arguments": {"command": "submit"}, "result": {"content": ""}}
    assert turns(study)[0][2:] == [
        {"role": "assistant", "content": "", "reasoning": "I am done.", "calls": [call]},
        {"role": "tool", "content": "diff --git a/x b/x"},
    ]


def test_inspect_epochs_are_runs_and_calls_outside_the_messages_are_counted(tmp_path):
    events = [{"event": "tool", "id": "c0"}, {"event": "tool", "id": "of-a-sub-agent"}, {"event": "model"}]
    with inspect_log.zipfile.ZipFile(tmp_path / "log.eval", "w") as archive:
        archive.writestr("header.json", json.dumps(logs.inspect_log()))
        for epoch, grade in enumerate("CI", 1):
            sample = logs.inspect_sample(epoch=epoch, scores={"match": {"value": grade}}, events=events)
            archive.writestr(f"samples/1_epoch_{epoch}.json", json.dumps(sample))
    added = Study.convert(tmp_path / "a.study", tmp_path / "log.eval")
    study = Study.open(tmp_path / "a.study")
    assert {run: output.metadata for (_, _, run), output in outputs(study).items()} == {
        "1": {"score": 1},
        "2": {"score": 0},
    }
    assert turns(study) == [NEUTRAL, NEUTRAL]
    assert any("events" in notice and "(2)" in notice for notice in added.notices)


def test_a_study_of_text_answers_refuses_a_run_whose_calls_it_would_lose(tmp_path):
    study = make_study(tmp_path, output_settings())
    with pytest.raises(InputError, match="tool calls"):
        study.add(write(tmp_path / "data", FILES["Inspect"]))


def test_two_vendors_messages_for_one_id_are_one_item_to_compare(tmp_path):
    study, _ = convert(
        tmp_path,
        {
            "a.jsonl": ({"id": "t1", "model": "a", "reward": 1, "topic": "files", "messages": logs.openai_messages()},),
            "b.jsonl": ({"id": "t1", "model": "b", "topic": "files", "messages": logs.anthropic_messages()},),
        },
    )
    assert list(study.form.questions) == ["better"]
    assert {key: output.metadata for key, output in outputs(study).items()} == {
        ("t1", "a", ""): {"reward": 1},
        ("t1", "b", ""): {},
    }
    assert items.named(study._file, "t1").metadata == {"topic": "files"}


def test_ids_that_are_each_runs_own_do_not_keep_systems_apart(tmp_path):
    rows = tuple({"id": f"run-{model}", "model": model, "messages": logs.openai_messages()} for model in "ab")
    study, _ = convert(tmp_path, {"x.jsonl": rows})
    assert list(tasks(study).values()) == [TASK]


def test_a_folder_of_files_for_several_tasks_is_one_system(tmp_path):
    other = [{"role": "user", "content": "Tidy up."}, *logs.openai_messages()[2:]]
    study, _ = convert(tmp_path, {"mine/1.json": logs.openai_messages(), "mine/2.json": other})
    assert study.systems == ["mine"]


def test_an_update_corrects_a_run_in_place(tmp_path):
    study, _ = convert(tmp_path, FILES["OpenAI chat"])
    changed = {"runs.jsonl": ({"id": "t1", "model": MODEL, "messages": logs.openai_messages("Gone.")},)}
    study.add(write(tmp_path / "data", changed), update=True)
    assert [run[-1]["content"] for run in turns(study)] == ["Gone."]


def test_a_systems_name_under_the_key_system_is_no_system_prompt(tmp_path):
    study, _ = convert(tmp_path, {"x.jsonl": ({"system": "Maker Agent 2", "messages": logs.openai_messages()},)})
    assert study.systems == ["Maker Agent 2"]
    assert turns(study) == [NEUTRAL]


def test_a_system_that_called_no_tool_joins_a_study_of_runs(tmp_path):
    study, _ = convert(tmp_path, FILES["OpenAI chat"])
    row = {"id": "t1", "task": TASK, "messages": [*logs.OPENING, {"role": "assistant", "content": "No."}]}
    added = study.add(write(tmp_path, {"idle.jsonl": (row,)}) / "idle.jsonl")
    assert (added.items, added.outputs) == (0, 1)


CHAT = {"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ho"}]}
ANSWERED = {"input": "1+1?", "target": "2", "output": {"choices": [{"message": {"content": "2"}}]}}


@pytest.mark.parametrize(
    "files",
    [
        {f"{MODEL}.jsonl": (CHAT, CHAT)},
        {"log.json": logs.inspect_log(*(ANSWERED | {"id": 1, "epoch": epoch} for epoch in (1, 2)))},
        {
            "q.jsonl": ({"question_id": 1, "turns": ["Hi"]},),
            "x.jsonl": ({"question_id": 1, "model_id": MODEL, "choices": [{"turns": ["A"]}, {"turns": ["B"]}]},),
        },
        {
            "h.jsonl": ({"task_id": "HumanEval/0", "prompt": "def f():", "canonical_solution": " return 1"},),
            f"{MODEL}.jsonl": tuple({"task_id": "HumanEval/0", "completion": " pass", "passed": False} for _ in "ab"),
        },
    ],
)
def test_a_second_sample_is_a_run_and_no_system(tmp_path, files):
    study, _ = convert(tmp_path, files)
    assert [(system, run) for _, system, run in outputs(study) if system != "canonical"] == [(MODEL, "1"), (MODEL, "2")]
    assert study.add(tmp_path / "data").outputs == 0


def test_the_command_names_the_system(tmp_path):
    folder = write(tmp_path / "data", FILES["tau-bench"])
    result = CliRunner().invoke(main, ["new", str(tmp_path / "a.study"), "--from", str(folder), "--system", "mine"])
    assert result.exit_code == 0
    assert Study.open(tmp_path / "a.study").systems == ["mine"]


@pytest.mark.parametrize("entries", [logs.openai_messages(), [*logs.OPENING[:1], *logs.anthropic_messages()]])
def test_a_run_in_a_column_of_outputs_is_stored_as_one_from_a_log_is(tmp_path, entries):
    study = Study.create(tmp_path / "a.study", template="agent-success")
    study.add(write(tmp_path / "data", {"t.jsonl": ({"task": TASK, "outputs": {"x": entries}},)}) / "t.jsonl")
    assert turns(study) == [NEUTRAL]


def read(*entries):
    return transcript.as_json(messages.read(list(entries), "assistant"))


def test_results_find_their_calls_in_any_order_with_reasoning_images_and_errors():
    calls = [{"id": name, "function": {"name": name, "arguments": "{}"}} for name in ("rm", "ls")]
    image = "data:image/png;base64,AAAA"
    openai = read(
        {"role": "assistant", "content": None, "reasoning_content": "Why", "tool_calls": calls},
        {"role": "tool", "tool_call_id": "ls", "content": [{"type": "image_url", "image_url": {"url": image}}]},
        {"role": "tool", "tool_call_id": "rm", "content": "", "error": {"message": "denied"}},
    )
    assert openai == [
        {
            "role": "assistant",
            "content": "",
            "reasoning": "Why",
            "calls": [
                {"name": "rm", "arguments": {}, "result": {"content": "denied", "error": True}},
                {"name": "ls", "arguments": {}, "result": {"content": "", "images": [image]}},
            ],
        }
    ]


def test_a_developer_a_legacy_function_and_a_refusal_each_have_their_role():
    assert read(
        {"role": "developer", "content": "Never delete."},
        {"role": "assistant", "content": None, "function_call": {"name": "bash", "arguments": "{}"}},
        {"role": "function", "name": "bash", "content": "denied"},
        {"role": "assistant", "content": None, "refusal": "I cannot."},
    ) == [
        {"role": "system", "content": "Never delete."},
        {
            "role": "assistant",
            "content": "",
            "calls": [{"name": "bash", "arguments": {}, "result": {"content": "denied"}}],
        },
        {"role": "assistant", "content": "I cannot.", "refusal": True},
    ]


@pytest.mark.parametrize(
    "entries",
    [
        [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Why"}]},
            {"type": "mcp_call", "name": "find", "arguments": '{"q": 1}', "output": "Found"},
        ],
        [
            {
                "role": "assistant",
                "content": [
                    {"type": "reasoning", "reasoning": "Why"},
                    {"type": "tool_use", "id": "1", "name": "find", "arguments": '{"q": 1}', "result": "Found"},
                ],
            }
        ],
    ],
)
def test_a_tool_that_the_vendor_ran_keeps_its_result(entries):
    call = {"name": "find", "arguments": {"q": 1}, "result": {"content": "Found"}}
    assert read(*entries) == [{"role": "assistant", "content": "", "reasoning": "Why", "calls": [call]}]


def test_objects_that_a_tool_returned_stay_whole():
    rows = [{"type": "flight", "text": "HAT1", "price": 5}]
    (step,) = read({"role": "assistant", "tool_calls": [{"name": "find"}]}, {"role": "tool", "content": rows})
    assert json.loads(step["calls"][0]["result"]["content"]) == rows


def test_our_own_export_is_read_back_with_its_unanswered_calls():
    calls = [{"name": "ls", "arguments": {}}, {"name": "ls", "arguments": {}, "result": {"content": "a"}}]
    exported = [
        {"role": "assistant", "content": "", "calls": calls},
        {"role": "tool", "content": "Crashed", "error": True},
    ]
    assert read(*exported) == exported


def test_chats_without_tools_are_runs_under_an_agents_template(tmp_path):
    chat = [{"role": "user", "content": TASK}, {"role": "assistant", "content": ANSWER}]
    files = {f"{system}.jsonl": ({"id": "t1", "model": system, "messages": chat},) for system in ("one", "two")}
    study, _ = convert(tmp_path, files, template="agent-comparison")
    with study:
        assert tasks(study) == {"t1": TASK}
        assert sorted(study.systems) == ["one", "two"]
