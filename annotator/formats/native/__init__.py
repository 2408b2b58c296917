"""Benchmarks and other tools' projects in their own formats: one reader each, and the choice between them."""

from collections.abc import Sequence

from annotator.base.errors import InputError
from annotator.base.words import quoted
from annotator.formats.native import (
    alpaca_eval,
    bbh,
    coco,
    common_voice,
    glue,
    gsm8k,
    humaneval,
    inspect_log,
    kitti,
    librispeech,
    lm_eval,
    math_problems,
    messages,
    mmlu,
    mqm,
    mt_bench,
    squad,
    truthfulqa,
    vqa,
    wmt,
)
from annotator.formats.native.base import Dataset, NativeFormat, NativeRead
from annotator.formats.native.files import Head
from annotator.formats.native.label_studio import project

# A file goes to the first that claims it, so those that wrap other benchmarks' records come first.
FORMATS: tuple[NativeFormat, ...] = tuple(
    module.FORMAT
    for module in (
        *(project, inspect_log, lm_eval, mt_bench, alpaca_eval, humaneval, gsm8k, math_problems, bbh, squad),
        *(vqa, coco, truthfulqa, common_voice, mqm, glue, mmlu, wmt, kitti, librispeech, messages),
    )
)


def format_of(head: Head) -> NativeFormat | None:
    return next((one for one in FORMATS if one.claims(head)), None)


def claimed(heads: Sequence[Head]) -> dict[NativeFormat, list[Head]]:
    found: dict[NativeFormat, list[Head]] = {}
    for head in heads:
        if chosen := format_of(head):
            found.setdefault(chosen, []).append(head)
    return found


def read(chosen: NativeFormat, reading: NativeRead) -> Dataset:
    cure = f"Correct it, or get the file again as {chosen.name} gives it."
    try:
        return chosen.read(reading)
    except KeyError as error:
        raise InputError(f"{reading.place}: {quoted(error.args[0])} is missing. {cure}") from error
    except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError) as error:
        raise InputError(f"{reading.place}: a value is not of the kind that belongs there. {cure}") from error
