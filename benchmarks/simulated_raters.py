"""Does all the packets in a folder as simulated raters who mostly agree. `lead.py` runs it with each version.

python benchmarks/simulated_raters.py FOLDER
"""

import random
import sys
from pathlib import Path

from annotator import Packet

SLIPS = 0.1  # The share of answers that are drawn at random.
UNSURE = 0.02


def _answer(question, content: str, rater: random.Random):
    """Answer a question about some content. Unless they slip, all raters give the same answer."""
    if question.type == "text":
        return " ".join("changed" if rater.random() < 0.02 else word for word in content.split())
    chance = rater if rater.random() < SLIPS else random.Random(question.name + content)
    values = [option.value for option in question.options]
    if question.type == "multi_choice":
        return [value for value in values if chance.random() < 0.3]
    return chance.choice(values)


def _about_output(packet: Packet, task, question, slot: str, rater: random.Random):
    """Answer a question about an output, or about each of its parts."""
    content = str(task.outputs[slot])
    if not getattr(question, "each", None):  # Early versions have no parts.
        return _answer(question, content, rater)
    parts = packet.parts(task, question.name, slot)
    return [_answer(question, part.text + content[-50:], rater) for part in parts]


def _answers(packet: Packet, task, rater: random.Random) -> dict:
    answers = {}
    for name, question in packet.form.questions.items():
        if question.type == "pairwise":
            slips = rater.random() < SLIPS
            answers[name] = rater.choice(task.slots) if slips else max(task.slots, key=task.outputs.get)
        elif question.about == "output":
            answers[name] = {slot: _about_output(packet, task, question, slot, rater) for slot in task.slots}
        else:
            answers[name] = _answer(question, task.fields["text"], rater)
    return answers


def _file_of(packet: Packet):
    """Return a packet's file, to store all its answers in one transaction. Versions keep it under different names."""
    return next(part.file for part in vars(packet).values() if hasattr(part, "file"))


def main(folder: Path) -> None:
    for path in sorted(folder.glob("*.packet")):
        rater = random.Random(path.name)
        with Packet.open(path) as packet, _file_of(packet).writing():
            if packet.intake.needs_consent:
                packet.intake.consent()
            for task in packet.tasks():
                flags = ["unsure"] if rater.random() < UNSURE else []
                packet.submit(task, _answers(packet, task, rater), flags=flags, seconds=rater.uniform(3, 20))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
