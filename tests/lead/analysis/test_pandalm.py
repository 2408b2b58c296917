"""The whole loop on PandaLM's test set (Wang et al. 2023), replaying the votes of its three people."""

import json
from collections import Counter, defaultdict

import pytest
from studies import make_study, output_settings

from annotator import Packet, Study

PEOPLE = ("annotator1", "annotator2", "annotator3")


def as_text(response):
    return response if isinstance(response, str) else json.dumps(response)


def item_of(pair):
    systems = pair["cmp_key"].split("_")
    outputs = dict(zip(systems, (pair["response1"], pair["response2"]), strict=True))
    return {"id": pair["idx"], "prompt": f"{pair['instruction']}\n\n{pair['input']}", "outputs": outputs}


def answer(shown, pair, code):
    """A published vote (0 a tie, 1 or 2 a response) in the slots of a task or a case."""
    if code == 0:
        return {"better": "tie"}
    return {"better": next(slot for slot, text in shown.outputs.items() if text == as_text(pair[f"response{code}"]))}


def replay(path, person, pairs):
    """A packet holds no ids, so each task is found by its text. Pairs that repeat a text carry their number."""
    by_prompt = {pair["prompt"]: pair for pair in pairs}
    with Packet.open(path) as packet:
        for task in packet.tasks():
            pair = by_prompt[task.fields["prompt"]]
            packet.submit(task, answer(task, pair, pair[person]))


@pytest.fixture(scope="module")
def pairs(shared_data):
    found = json.loads((shared_data / "ratings/pandalm/testset-v1.json").read_text(encoding="utf-8"))
    seen = defaultdict(int)
    for pair in found:
        prompt = item_of(pair)["prompt"]
        seen[prompt] += 1
        pair["prompt"] = f"{prompt} ({seen[prompt]})"
    return found


@pytest.fixture(scope="module")
def folder(built_once, pairs):
    def fill(folder):
        items = [item_of(pair) | {"prompt": pair["prompt"]} for pair in pairs]
        with make_study(folder, output_settings(overlap=3), items, PEOPLE) as study:
            for path in study.packets(folder / "packets"):
                replay(path, path.stem, pairs)
            assert study.collect(folder / "packets").new == 3 * 999

    return built_once("pandalm", fill)


def test_the_study_shows_120_cases_and_the_computed_alpha(folder):
    with Study.open(folder / "test.study") as study:
        (better,) = study.measure()
        assert len(study.cases()) == 120
    assert better.alpha == pytest.approx(0.8645, abs=0.0002)
    assert (better.units, better.judgments, better.reading) == (999, 2997, "reliable")


def test_each_packet_has_its_own_order(folder):
    orders = set()
    for person in PEOPLE:
        with Packet.open(folder / "packets" / f"{person}.packet") as packet:
            orders.add(tuple(task.fields["prompt"] for task in packet.tasks(include_done=True)))
    assert len(orders) == 3


def test_no_packet_holds_a_system_name(folder, pairs):
    systems = {system.encode() for pair in pairs for system in pair["cmp_key"].split("_")}
    assert len(systems) == 5
    assert all(system in (folder / "test.study").read_bytes() for system in systems)
    for person in PEOPLE:
        data = (folder / "packets" / f"{person}.packet").read_bytes()
        assert [system for system in systems if system in data] == []


def test_ruling_with_the_majority_gives_the_published_counts(folder, pairs, tmp_path):
    by_id = {str(pair["idx"]): pair for pair in pairs}
    (tmp_path / "copy.study").write_bytes((folder / "test.study").read_bytes())
    with Study.open(tmp_path / "copy.study") as study:
        for case in study.cases():
            pair = by_id[case.item]
            majority = Counter(pair[person] for person in PEOPLE).most_common(1)[0][0]
            study.rule(case, answer(case, pair, majority), by="expert-1")
        labels = list(study.rows("labels"))
    codes = Counter(["tie", *by_id[row["item"]]["cmp_key"].split("_")].index(row["value"]) for row in labels)
    assert codes == {0: 105, 1: 422, 2: 472}
    assert Counter(row["status"] for row in labels) == {"unanimous": 879, "adjudicated": 120}
