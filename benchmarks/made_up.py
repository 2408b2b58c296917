"""Made-up items and simulated raters, which the benchmarks of speed share."""

import csv
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path

WORDS = "the a service food was not very slow good again table wait friendly cold price would come".split()  # noqa: SIM905
CHOICE = {
    "title": "Speed",
    "fields": [{"name": "text"}],
    "questions": [{"name": "label", "type": "choice", "options": ["good", "bad"]}],
    "plan": {"overlap": 2},
}
PAIRS = {
    "title": "Pairs",
    "fields": [{"name": "text"}],
    "outputs": {"show": "pair"},
    "questions": [{"name": "better", "type": "pairwise"}],
    "plan": {"overlap": 3},
}
SCORES = {
    "title": "Scores",
    "fields": [{"name": "text"}],
    "outputs": {"show": "one"},
    "questions": [{"name": "score", "type": "scale", "about": "output", "min": 1, "max": 5}],
    "plan": {"overlap": 3, "on_disagreement": "merge"},
}
RUNS = {
    "title": "Agent runs",
    "fields": [{"name": "text"}],
    "outputs": {"kind": "chat", "show": "one"},
    "questions": [
        {
            "name": "sound",
            "type": "choice",
            "about": "output",
            "options": ["yes", "no"],
            "good": ["yes"],
            "each": "step",
        }
    ],
    "plan": {"overlap": 3},
}
RUBRICS = {
    "title": "Rubrics",
    "fields": [{"name": "text"}, {"name": "rubric", "kind": "list"}],
    "outputs": {"show": "one"},
    "questions": [
        {
            "name": "met",
            "type": "choice",
            "about": "output",
            "options": ["yes", "no"],
            "good": ["yes"],
            "each": "rubric",
        }
    ],
    "plan": {"overlap": 3},
}
PHOTOS = {
    "title": "Photos",
    "fields": [{"name": "text"}],
    "outputs": {"kind": "image", "show": "one"},
    "questions": [{"name": "fits", "type": "choice", "about": "output", "options": ["yes", "no"], "good": ["yes"]}],
    "plan": {"overlap": 3},
}


def texts(items: int) -> Iterator[dict[str, str]]:
    """Of 40 words each."""
    chance = random.Random(1)
    return ({"id": f"i{n}", "text": f"number{n} " + " ".join(chance.choices(WORDS, k=39))} for n in range(items))


def write_lines(path: Path, rows: Iterator[dict]) -> Path:
    with path.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def write_pairs(folder: Path, items: int, raters: int, systems: int, outputs: int = 2) -> tuple[Path, Path]:
    """Items with some systems' outputs, and three simulated votes on two of them, each right nine times in ten."""
    chance = random.Random(2)
    with (folder / "votes.csv").open("w", newline="") as table:
        votes = csv.writer(table)
        votes.writerow(["item", "rater", "left", "right", "winner"])

        def rows() -> Iterator[dict]:
            for row in texts(items):
                shown = chance.sample(range(systems), outputs)
                a, b = shown[:2]
                order = (a, b) if chance.random() < 1 / (1 + 10 ** ((b - a) / systems)) else (b, a)
                for rater in chance.sample(range(raters), 3):
                    votes.writerow([row["id"], f"r{rater}", f"s{a}", f"s{b}", f"s{order[chance.random() < 0.1]}"])
                yield row | {"outputs": {f"s{one}": " ".join(chance.choices(WORDS, k=12)) for one in shown}}

        return write_lines(folder / "items.jsonl", rows()), folder / "votes.csv"


def write_scores(folder: Path, items: int, raters: int, systems: int) -> None:
    """Write items with an output of each system, and three scores of each by simulated raters who differ."""
    chance = random.Random(3)
    outputs = {f"s{system}": f"answer {system}" for system in range(systems)}
    write_lines(folder / "items.jsonl", (row | {"outputs": outputs} for row in texts(items)))
    with (folder / "votes.csv").open("w", newline="") as table:
        votes = csv.writer(table)
        votes.writerow(["item", "rater", "system", "score"])
        for item in range(items):
            ease = chance.gauss(2, 0.5)
            for system in range(systems):
                for rater in chance.sample(range(raters), 3):
                    score = round(chance.gauss(ease + system / systems + rater / raters, 0.7))
                    votes.writerow([f"i{item}", f"r{rater}", f"s{system}", min(max(score, 1), 5)])


def _words(chance: random.Random, count: int) -> str:
    return " ".join(chance.choices(WORDS, k=count))


def _write_with_two_outputs(folder: Path, rows: Iterator[dict], output: Callable[[], object]) -> None:
    write_lines(folder / "items.jsonl", (row | {"outputs": {"s0": output(), "s1": output()}} for row in rows))


def write_runs(folder: Path, runs: int, steps: int) -> None:
    """Write the runs of two agents on the same tasks. A step calls a tool, and is 1 KB with the result."""
    chance = random.Random(5)

    def run() -> list[dict]:
        messages = []
        for step in range(steps):
            function = {"name": "shell", "arguments": {"command": _words(chance, 8)}}
            call = {"id": str(step), "type": "function", "function": function}
            messages.append({"role": "assistant", "content": _words(chance, 25), "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": str(step), "content": _words(chance, 120)})
        return messages

    _write_with_two_outputs(folder, texts(runs // 2), run)


def write_rubrics(folder: Path, items: int, criteria: int) -> None:
    """Write items that each have criteria of their own, and the answers of two systems."""
    chance = random.Random(6)
    rows = (row | {"rubric": [_words(chance, 15) for _ in range(criteria)]} for row in texts(items))
    _write_with_two_outputs(folder, rows, lambda: _words(chance, 200))


def write_photos(folder: Path, photos: int) -> None:
    """Write prompts, each with a photo of 2.5 MB from each of two systems."""
    from PIL import Image

    noise = Image.merge("RGB", [Image.effect_noise((2000, 1500), 60) for _ in range(3)])
    numbers = iter(range(photos))

    def photo() -> str:
        number = next(numbers)
        noise.paste(tuple(16 * (number >> shift & 15) for shift in (0, 4, 8)), (0, 0, 32, 32))
        noise.save(folder / f"{number}.jpg", quality=91)
        return f"{number}.jpg"

    _write_with_two_outputs(folder, texts(photos // 2), photo)
