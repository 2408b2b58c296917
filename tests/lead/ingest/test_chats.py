"""Conversations as fields and outputs."""

import json

import pytest
from studies import add_items, make_study, output_settings, write_csv

from annotator import InputError, Packet

SETTINGS = output_settings(outputs={"kind": "chat", "direction": "rtl"}) | {
    "fields": [{"name": "prompt", "kind": "chat"}],
    "rating": {"submit_on_key": True},
}
SECRET = "maker-secret"


def outputs_of(study):
    return next(study.rows("items"))["outputs"]


@pytest.mark.parametrize("spell", [json.dumps, repr])
@pytest.mark.parametrize(
    "said",
    [
        {"role": "assistant", "content": "Shown", "model": SECRET},
        [{"role": SECRET, "content": "Shown", "name": SECRET}],
        [{"from": "gpt", "value": "Shown", "id": SECRET}],
        [{"role": "assistant", "content": None, "tool_calls": [{"id": SECRET, "name": "Shown", "args": {}}]}],
        [{"role": "assistant", "content": [{"type": "tool_use", "id": SECRET, "name": "Shown", "input": {}}]}],
        [{"role": "assistant", "content": [{"type": SECRET, "signature": SECRET}, {"type": "text", "text": "Shown"}]}],
    ],
)
def test_a_packet_gets_only_roles_and_contents(tmp_path, said, spell):
    study = make_study(tmp_path, SETTINGS)
    study.add(write_csv(tmp_path / "a.csv", [("prompt", "outputs.x", "outputs.y"), ("Hello", spell(said), "Other")]))
    study.assign(["r1", "r2"])
    sent = study.packet("r1", tmp_path / "r1.packet").read_bytes()
    assert (b"Shown" in sent, SECRET.encode() in sent) == (True, False)


@pytest.mark.parametrize("text", ["[]", "[1, 2]", '{"from": "Paris", "to": "Rome"}', "[a link](b)"])
def test_an_answer_that_only_looks_like_turns_is_kept_whole(tmp_path, text):
    study = make_study(tmp_path, SETTINGS, [{"prompt": "Hello", "outputs": {"x": text}}])
    assert outputs_of(study) == {"x": [{"role": "assistant", "content": text}]}


def test_a_list_of_turns_that_is_cut_off_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 1.*cut off"):
        add_items(make_study(tmp_path, SETTINGS), [{"prompt": '[{"role": "user", "model": "x", "content": "Hel'}])


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_exported_chats_are_read_back(tmp_path, suffix):
    outputs = {"x": ['Say "=1"\n你好', "['a']"], "y": "", "z": [{"role": "tool", "content": "[]"}]}
    study = make_study(tmp_path, SETTINGS, [{"id": "q1", "prompt": ["One", "Two"], "outputs": outputs}])
    study.export("items", tmp_path / f"out.{suffix}")
    again = make_study(tmp_path, SETTINGS, name="again")
    again.add(tmp_path / f"out.{suffix}")
    assert list(again.rows("items")) == list(study.rows("items"))
    assert [turn["content"] for turn in outputs_of(again)["x"]] == outputs["x"]


def test_how_to_show_and_ask_travels_in_a_packet(tmp_path):
    many = {"name": "kind", "type": "choice", "options": list(range(21)), "help": "Type it."}
    few = {"name": "size", "type": "choice", "options": list(range(20))}
    items = [{"prompt": "Hello", "outputs": {"x": "1", "y": "2"}}]
    study = make_study(tmp_path, SETTINGS | {"questions": [many, few]}, items, ["r1", "r2"])
    with Packet.open(study.packet("r1", tmp_path / "r1.packet")) as packet:
        form = packet.form
    assert (form.outputs.direction, form.rating.submit_on_key, form.rating.must_listen) == ("rtl", True, False)
    assert [(one.editor, one.help) for one in form.questions.values()] == [("search", "Type it."), ("one_of", "")]
