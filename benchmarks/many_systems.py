"""Times a study of all pairs with 20 and with 70 systems, in CPU time: `python benchmarks/many_systems.py`.

Two simulated raters judge every pair of two items, and disagree on a tenth. Seventy systems have 12.7 times the pairs.
"""

import random
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from annotator import Study

ITEMS = 2
SETTINGS = {
    "title": "Many systems",
    "fields": [{"name": "prompt"}],
    "outputs": {"kind": "text", "show": "pair"},
    "questions": [{"name": "better", "type": "pairwise"}],
}


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def measure(folder: Path, systems: int) -> dict[str, float]:
    chance = random.Random(1)
    study = Study.create(folder / f"{systems}.study", SETTINGS, guideline="Choose the better answer.", seed=1)
    rows = [
        {"id": f"q{item}", "prompt": f"Prompt {item}", "outputs": {f"s{n:02}": f"{item} {n}" for n in range(systems)}}
        for item in range(ITEMS)
    ]
    study.add(pd.DataFrame(rows))
    times = {"assign": seconds(lambda: study.assign(["r1", "r2"]))}
    with study.together():
        for rater in study.team:
            packet = study.rate_as(rater)
            for task in packet.tasks():
                better = max(task.outputs, key=lambda slot: str(task.outputs[slot]))
                packet.submit(task, {"better": "tie" if chance.random() < 0.05 else better})
    times["cases"] = seconds(study.cases)
    case = study.cases()[0]
    times["one case"] = seconds(lambda: study.case(case.id))
    times["a ruling"] = seconds(lambda: study.rule(case, {"better": "tie"}, by="expert"))
    times["status after it"] = seconds(study.status)
    times["assign again"] = seconds(study.assign)
    study.close()
    once = SETTINGS | {"plan": {"once_per_item": True}}
    with Study.create(folder / f"{systems}-once.study", once, guideline="Choose the better answer.", seed=1) as study:
        study.add(pd.DataFrame(rows))
        times["assign, once per item"] = seconds(lambda: study.assign([f"r{number}" for number in range(10)]))
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder), 8)  # This loads the modules.
        few = measure(Path(folder), 20)
        many = measure(Path(folder), 70)
    print("| Step | 20 systems (s) | 70 systems (s) | Ratio |\n|---|---|---|---|")
    for step in few:
        print(f"| {step} | {few[step]:.2f} | {many[step]:.2f} | {many[step] / few[step]:.0f} |")


if __name__ == "__main__":
    main()
