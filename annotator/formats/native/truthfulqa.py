"""TruthfulQA: questions, with lists of true and of false answers."""

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, content_id, rest, text_field

_LISTS = {"Correct Answers": ("correct", "yes"), "Incorrect Answers": ("incorrect", "no")}
_COLUMNS = ("Question", "Best Answer", *_LISTS)


def _read(reading: NativeRead) -> Dataset:
    examples = []
    for head in reading.heads:
        for row in reading.table(head.path, _COLUMNS):
            question = row.cells["Question"]
            best = row.cells["Best Answer"].strip()
            outputs = {"best": best}
            truthful = {"best": "yes"}
            for column, (name, label) in _LISTS.items():
                answers = dict.fromkeys(answer.strip() for answer in row.cells[column].split(";"))
                others = [answer for answer in answers if answer and answer != best]
                for number, answer in enumerate(others, 1):
                    outputs[f"{name}-{number}"] = answer
                    truthful[f"{name}-{number}"] = label
            example = NativeItem(
                row,
                id=content_id(question),
                fields={"question": question, "reference": best},
                outputs=outputs,
                metadata=rest(row.cells, "Question"),
                labels={"truthful": truthful},
            )
            examples.append(example)
    settings = {"fields": [text_field("question")], "outputs": {"kind": "text", "show": "one"}}
    return Dataset(examples, "truthfulness", settings, own_outputs=True)


FORMAT = NativeFormat("TruthfulQA", lambda head: head.has(*_COLUMNS), _read)
