"""AlpacaEval: each model's outputs, joined on the instruction, and its judge's preferences."""

from collections import defaultdict
from typing import Any

from annotator.formats.native.base import Dataset, NativeFormat, NativeItem, NativeJudgment, NativeRead, content_id
from annotator.formats.native.files import Head
from annotator.model.tasks import RaterKind
from annotator.model.values import TIE

_EVEN = 1.5  # A preference runs from 1, for the first output, to 2. Early versions write a tie as 0.


def _has_verdicts(head: Head) -> bool:
    return head.has("instruction", "output_1", "output_2", "generator_1", "generator_2", "preference")


def _read(reading: NativeRead) -> Dataset:
    examples: list[NativeItem] = []
    outputs_by_item: dict[str, dict[str, Any]] = defaultdict(dict)
    only_verdicts = all(map(_has_verdicts, reading.heads))
    for head in sorted(reading.heads, key=_has_verdicts):
        for row in reading.rows(head.path):
            cells = row.cells
            name = content_id(row.cells["instruction"])
            example = NativeItem(row, name, {"prompt": cells["instruction"]})
            if _has_verdicts(head):
                example.outputs = {cells[f"generator_{side}"]: cells[f"output_{side}"] for side in "12"}
                if not only_verdicts and any(
                    outputs_by_item[name].get(system) != text for system, text in example.outputs.items()
                ):
                    reading.note("Left out: verdicts on other texts than the outputs given", row.place)
                    continue
                if cells["preference"] is None:
                    reading.note("Left out: verdicts with no preference", row.place)
                else:
                    systems = (cells["generator_1"], cells["generator_2"])
                    preference = float(cells["preference"])
                    if preference in (0, _EVEN):
                        winner = TIE
                    elif preference > _EVEN:
                        winner = systems[1]
                    else:
                        winner = systems[0]
                    judge = cells.get("annotator") or head.stem
                    example.verdicts = [NativeJudgment(judge, RaterKind.JUDGE, {"better": winner}, systems)]
            else:
                example.outputs = {reading.system or cells["generator"]: cells["output"]}
            if name not in outputs_by_item and "dataset" in cells:
                example.metadata["dataset"] = cells["dataset"]
            outputs_by_item[name].update(example.outputs)
            examples.append(example)
    return Dataset(examples, "pairwise-preference")


FORMAT = NativeFormat(
    "AlpacaEval",
    claims=lambda head: _has_verdicts(head) or head.has("instruction", "output", "generator"),
    read=_read,
    labelled=lambda _: False,
    is_flat=False,
)
