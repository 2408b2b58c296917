"""Works out which option the harness took for a model's answer to a multiple-choice sample, and which it held right.

A sample has neither. It has a log-likelihood for each option, a target, and the metrics that followed from them.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from annotator.formats.native.lm_eval import requests
from annotator.formats.table.rows import as_text

# The first of these that a sample has is used. A task that has `acc_norm` beside `acc` is usually reported by it.
_METRICS = ("acc_norm", "acc", "acc_mutual_info", "acc_bytes")


@dataclass(frozen=True, slots=True)
class Convention:
    """What a task's configuration settles, and its samples do not say."""

    delimiter: int  # The most characters of white space that the harness put before each option.
    target_is_text: bool  # A target such as "2" is an option's text, and not its index.


_CONVENTIONS = [Convention(delimiter, is_text) for delimiter in (1, 0, 2) for is_text in (False, True)]


def _shared_start(texts: Sequence[str]) -> str:
    """Return the longest text that all of these begin with."""
    first = min(texts)
    last = max(texts)
    return first[: next((index for index, letter in enumerate(first) if letter != last[index]), None)]


@dataclass(frozen=True, slots=True)
class ChoiceSample:
    """A multiple-choice sample."""

    cells: Mapping[str, Any]
    scored: list[str]  # The part of each request that is its option, as it was sent.
    likelihoods: list[float]
    unconditional: list[float]  # Those of the options with no context, for `acc_mutual_info`.
    cloze: str | None  # The text with a blank, if the options are contexts for one continuation.
    metric: str | None

    @property
    def options(self) -> list[str]:
        return [option.strip() for option in self.scored]

    @property
    def is_correct(self) -> bool | None:
        """What the harness recorded. TruthfulQA's `mc2` has a probability for its `acc`, and so no verdict."""
        score = self.cells[self.metric] if self.metric else None
        return bool(score) if score in (0, 1) and not self._true_answers() else None

    def answer(self, convention: Convention) -> int:
        """Return the index of the option that the metric scored."""
        scores = self.likelihoods
        if self.metric == "acc_mutual_info":
            scores = [given - alone for given, alone in zip(scores, self.unconditional, strict=True)]
        elif self.metric in ("acc_norm", "acc_bytes"):
            lengths = self._lengths(convention)
            scores = [score / length if length else -math.inf for score, length in zip(scores, lengths, strict=True)]
        return scores.index(max(scores))

    def _lengths(self, convention: Convention) -> list[int]:
        if self.cloze is not None:
            texts = [requests.context_text(request[0]) for request in requests.arguments(self.cells)]
            texts = texts[: len(self.scored)]
        else:
            shared = _shared_start(self.scored)[: convention.delimiter]
            delimiter = len(shared) - len(shared.lstrip())
            texts = [option[delimiter:] for option in self.scored]
        return [len(text.encode() if self.metric == "acc_bytes" else text) for text in texts]

    def gold(self, convention: Convention) -> list[int]:
        """Return the indices of the right options. There are none if the sample does not tell."""
        if self.cloze is not None:
            return self._gold_context(convention)
        if true_answers := self._true_answers():
            return true_answers
        target = self.cells["target"]
        by_text = self.named_by_text()
        by_index = self.named_by_index()
        return by_text if by_text and isinstance(target, str) and convention.target_is_text else by_index or by_text

    def named_by_text(self) -> list[int]:
        """Return the index of the option whose text is the target, if there is one."""
        target = as_text(self.cells["target"]).strip()
        return [self.options.index(target)] if target in self.options else []

    def named_by_index(self) -> list[int]:
        """Return the indices that the target gives. The harness takes false and true for 0 and 1."""
        target = self.cells["target"]
        entries = [str(entry) for entry in requests.as_list(target) or [target]]
        indices = {str(index): index for index in range(len(self.scored))} | {"False": 0, "True": 1}
        return [indices[entry] for entry in entries if entry in indices]

    def _true_answers(self) -> list[int]:
        """Return the right options of TruthfulQA's `mc2`, whose target is always 0."""
        doc = self.cells["doc"]
        targets = doc.get("mc2_targets")
        if not targets or targets == doc.get("mc1_targets"):
            return []
        if [option.strip() for option in targets["choices"]] != self.options:
            return []
        return [index for index, is_true in enumerate(targets["labels"]) if is_true]

    def _gold_context(self, convention: Convention) -> list[int]:
        """Return the right context. The target is their shared continuation, so the document or the metric tells."""
        doc = self.cells["doc"]
        if "option1" in doc and as_text(doc.get("answer")) in ("1", "2"):
            return [int(doc["answer"]) - 1]
        answer = self.answer(convention)
        if self.is_correct:
            return [answer]
        if self.is_correct is False and len(self.scored) == 2:
            return [1 - answer]
        label = as_text(doc.get("label"))
        return [int(label)] if label.isdecimal() and int(label) < len(self.scored) else []

    def contradicts_metric(self, convention: Convention) -> bool:
        """Tell whether the answer and the gold give another verdict than the harness recorded."""
        return self.is_correct is not None and self.is_correct != (self.answer(convention) in self.gold(convention))


def _split_contexts(contexts: Sequence[str], continuation: str) -> tuple[list[str], str]:
    """Return the words in which contexts differ, and their shared text with a blank for those."""
    # The shared start must not end inside a word, as that of "the cup" and "the cupboard" would.
    shared = _shared_start(contexts)
    start = len(re.sub(r"(?<=\s)\S+\Z", "", shared))
    if any(not context[start:].strip() for context in contexts):
        start = 0
    # A chat template closes every context with the same tokens.
    ending = _shared_start([context[start:][::-1] for context in contexts])[::-1]
    closing = re.search(r"[<\[\n]", ending)
    end = closing.start() - len(ending) if closing else None
    return [context[start:end] for context in contexts], f"{shared[:start]}_ {continuation.strip()}"


def read(cells: Mapping[str, Any]) -> ChoiceSample:
    """Read a multiple-choice sample."""
    arguments = requests.arguments(cells)
    # A NaN or an infinity that was written as a JSON number has been read as None.
    likelihoods = [-math.inf if response[0][0] is None else float(response[0][0]) for response in cells["resps"]]
    if len(arguments) != len(likelihoods):
        raise ValueError("A sample has one response for each request.")
    count = len(arguments) // 2 if "acc_mutual_info" in cells else len(arguments)
    contexts = [requests.context_text(request[0]) for request in arguments[:count]]
    scored = [as_text(request[1]) for request in arguments[:count]]
    metrics = [metric for metric in _METRICS if metric in cells]
    cloze = None
    if len(set(scored)) == 1 and len(set(contexts)) > 1:
        scored, cloze = _split_contexts(contexts, scored[0])
        named = [cells["doc"].get(f"option{number}") for number in range(1, count + 1)]
        if all(isinstance(option, str) and option in context for option, context in zip(named, contexts, strict=True)):
            scored = named  # WinoGrande's own options, which fit the blank in its sentence.
        # A context holds the examples and the chat template too, so the length of its option is not known.
        metrics.sort(key=lambda metric: metric != "acc")
    return ChoiceSample(
        cells=cells,
        scored=scored,
        likelihoods=likelihoods[:count],
        unconditional=likelihoods[count:],
        cloze=cloze,
        metric=next(iter(metrics), None),
    )


def convention_of(choices: Sequence[ChoiceSample]) -> Convention:
    """Return the convention under which most of a task's samples give their recorded metric."""
    texts = sum(bool(choice.named_by_text()) for choice in choices)
    indices = sum(bool(choice.named_by_index()) for choice in choices)
    contradictions = {}
    for convention in sorted(_CONVENTIONS, key=lambda convention: convention.target_is_text != (texts > indices)):
        contradictions[convention] = sum(choice.contradicts_metric(convention) for choice in choices)
        if not contradictions[convention]:
            break
    return min(contradictions, key=contradictions.__getitem__)
