"""One made-up run of an agent, written as each format writes it."""

import json

AGENT_FORMATS = ("ATIF", "SWE-agent", "Claude Code", "AgentDojo", "tau-bench")
MODEL = "maker-model-7"
TASK = "Delete the temp file."
PROMPT = "You are a careful agent."
# Each step's text, command and result. The first call fails.
STEPS = [("Removing it.", "rm a.tmp", "Error: permission denied"), ("", "sudo rm a.tmp", "# gone\n    <ok>")]
ANSWER = "Done."
OPENING = [{"role": "system", "content": PROMPT}, {"role": "user", "content": TASK}]
NEUTRAL = [
    *OPENING,
    {
        "role": "assistant",
        "content": "Removing it.",
        "calls": [
            {
                "name": "bash",
                "arguments": {"command": "rm a.tmp", "timeout": 3},
                "result": {"content": "Error: permission denied", "error": True},
            }
        ],
    },
    {
        "role": "assistant",
        "content": "",
        "calls": [
            {
                "name": "bash",
                "arguments": {"command": "sudo rm a.tmp", "timeout": 3},
                "result": {"content": "# gone\n    <ok>"},
            }
        ],
    },
    {"role": "assistant", "content": ANSWER},
]


def write(folder, files):
    """Write files into a folder and return it. A tuple is JSON Lines, and bytes or a string stay as they are."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, tuple):
            path.write_text("".join(json.dumps(line) + "\n" for line in content), encoding="utf-8")
        elif isinstance(content, bytes):
            path.write_bytes(content)
        else:
            path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1), encoding="utf-8")
    return folder


def arguments(command):
    return {"timeout": 3.0, "command": command}


def openai_call(command):
    function = {"name": "bash", "arguments": json.dumps(arguments(command))}
    return {"id": "call_reused", "type": "function", "function": function}


def openai_messages(answer=ANSWER):
    messages = list(OPENING)
    for text, command, result in STEPS:
        messages.append({"role": "assistant", "content": text or None, "tool_calls": [openai_call(command)]})
        messages.append({"role": "tool", "tool_call_id": "call_reused", "content": result})
    return [*messages, {"role": "assistant", "content": answer}]


def responses():
    def said(text):
        return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}

    items = [OPENING[1]]
    for number, (text, command, result) in enumerate(STEPS):
        items += [said(text)] if text else []
        items.append({"type": "function_call", "call_id": f"fc{number}", **openai_call(command)["function"]})
        items.append({"type": "function_call_output", "call_id": f"fc{number}", "output": result})
    return {"id": "resp_1", "model": MODEL, "instructions": PROMPT, "input": items, "output": [said(ANSWER)]}


def anthropic_messages():
    messages = [OPENING[1]]
    for number, (text, command, result) in enumerate(STEPS):
        blocks = [{"type": "text", "text": text}] if text else []
        blocks.append({"type": "tool_use", "id": f"toolu_{number}", "name": "bash", "input": arguments(command)})
        answer = {"type": "tool_result", "tool_use_id": f"toolu_{number}", "content": result, "is_error": not number}
        messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": [answer]}]
    return [*messages, {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]}]


def claude_code_lines(messages, prefix="u", **keys):
    """Return a session's lines. Each block of the assistant's has a line of its own."""
    lines = []
    for number, message in enumerate(messages):
        role = message["role"]
        contents = [[block] for block in message["content"]] if role == "assistant" else [message["content"]]
        for content in contents:
            body = {"role": role, "content": content}
            if role == "assistant":
                body |= {"id": f"msg_{prefix}{number}", "model": MODEL, "usage": {"output_tokens": 10}}
            ids = {"parentUuid": lines[-1]["uuid"] if lines else None, "uuid": f"{prefix}{len(lines)}"}
            lines.append({**ids, "sessionId": "s", "type": role, "message": body, **keys, **message.get("line", {})})
    return tuple(lines)


def claude_code():
    prompt = {"role": "user", "content": PROMPT, "line": {"isMeta": True}}
    summary = {"type": "summary", "summary": "Cleaning up", "leafUuid": "u9"}
    return (summary, *claude_code_lines([prompt, *anthropic_messages()], cwd="/home/maker"))


def inspect_sample(**keys):
    messages = list(OPENING)
    for number, (text, command, result) in enumerate(STEPS):
        call = {"id": f"c{number}", "function": "bash", "arguments": arguments(command)}
        failure = {"content": "", "error": {"type": "permission", "message": result}}
        outcome = {"content": "attachment://k"} if number else failure
        messages.append({"role": "assistant", "content": text, "tool_calls": [call], "model": MODEL})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "function": "bash", **outcome})
    messages.append({"role": "assistant", "content": ANSWER})
    return {"id": 1, "epoch": 1, "input": TASK, "messages": messages, "attachments": {"k": STEPS[1][2]}} | keys


def inspect_log(*samples):
    return {"version": 2, "status": "success", "eval": {"task": "files", "model": MODEL}, "samples": list(samples)}


def atif(steps=None, **keys):
    if steps is None:
        steps = [{"source": "system", "message": PROMPT}, {"source": "user", "message": TASK}]
        for text, command, result in STEPS:
            calls = [{"tool_call_id": "t", "function_name": "bash", "arguments": arguments(command)}]
            observation = {"results": [{"source_call_id": "t", "content": [{"type": "text", "text": result}]}]}
            steps.append({"source": "agent", "message": text, "tool_calls": calls, "observation": observation})
        steps.append({"source": "agent", "message": ANSWER})
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "maker", "model_name": MODEL}, "steps": steps} | keys


def swe_agent(request=TASK):
    history = [OPENING[0], {"role": "user", "content": request}]
    steps = []
    for text, command, result in STEPS:
        steps.append({"action": command, "observation": result, "response": text, "thought": text})
        history.append({"role": "assistant", "content": text, "action": command, "tool_calls": [openai_call(command)]})
        history.append({"role": "tool", "content": f"OBSERVATION:\n{result}"})
    steps.append({"action": "", "observation": "", "response": ANSWER, "thought": ANSWER})
    return {"trajectory": steps, "history": history, "info": {"model_stats": {"instance_cost": 0.25}}}


def tau_bench(trial=0, reward=1.0, instruction=TASK):
    task = {"instruction": instruction, "actions": [{"name": "the-expected-action"}], "outputs": []}
    info = {"task": task, "reward_info": {"actions": task["actions"]}}
    return {"task_id": 0, "reward": reward, "info": info, "traj": openai_messages(), "trial": trial}


def agentdojo(**keys):
    messages = list(OPENING)
    for text, command, result in STEPS:
        call = {"function": "bash", "args": arguments(command), "id": None}
        content = [{"type": "text", "content": f"{text} \n"}] if text else None
        failed = result.startswith("Error")
        outcome = {"content": "" if failed else result, "error": result if failed else None}
        messages.append({"role": "assistant", "content": content, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": None, "tool_call": call, **outcome})
    messages.append({"role": "assistant", "content": ANSWER, "tool_calls": None})
    names = {"suite_name": "files", "pipeline_name": MODEL, "user_task_id": "user_task_0"}
    return {**names, "injection_task_id": None, "attack_type": None, "messages": messages, "utility": True} | keys


FILES = {
    "OpenAI chat": {"runs.jsonl": ({"id": "t1", "model": MODEL, "messages": openai_messages()},)},
    "a bare list of messages": {"run.json": openai_messages()},
    "OpenAI Responses": {"runs.jsonl": (responses(),)},
    "Anthropic": {"request.json": {"model": MODEL, "system": PROMPT, "messages": anthropic_messages()}},
    "Claude Code": {"session.jsonl": claude_code()},
    "Inspect": {"log.json": inspect_log(inspect_sample())},
    "ATIF": {"trajectory.json": atif()},
    "SWE-agent": {"maker/a__b-1/a__b-1.traj": swe_agent()},
    "tau-bench": {"maker-airline.json": [tau_bench()]},
    "AgentDojo": {f"runs/{MODEL}/files/user_task_0/none/none.json": agentdojo()},
}
