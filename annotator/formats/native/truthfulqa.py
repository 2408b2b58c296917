"""TruthfulQA: questions, with lists of true and of false answers."""

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeRead, made_id, rest, text_field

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
                answers = dict.fromkeys(one.strip() for one in row.cells[column].split(";"))
                for at, answer in enumerate((one for one in answers if one and one != best), 1):
                    outputs[f"{name}-{at}"] = answer
                    truthful[f"{name}-{at}"] = label
            fields = {"question": question, "reference": best}
            examples.append(
                NativeItem(row, made_id(question), fields, outputs, rest(row.cells, "Question"), {"truthful": truthful})
            )
    shown = {"fields": [text_field("question")], "outputs": {"kind": "text", "show": "one"}}
    return Dataset(examples, "truthfulness", shown, own_outputs=True)


FORMAT = NativeFormat("TruthfulQA", lambda head: head.has(*_COLUMNS), _read)
