"""Outputs that leave nothing to judge: empty ones, and equal ones that are shown together."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from annotator.base.progress import advance
from annotator.base.words import listed, quoted
from annotator.lead.checks.material import Hit, ItemContent, Material, Problem, excerpt
from annotator.model.findings import Fault, Remedy
from annotator.model.settings import Pairs, Show

_REMEDIES = (Remedy.ACCEPT, Remedy.EXCLUDE)  # Both are results of the systems, and leaving them out biases a ranking.


def problems(material: Material) -> Iterator[Problem]:
    empty: list[Hit] = []
    equal: list[Hit] = []
    shown = material.settings.form.outputs
    pairing = material.settings.pairing
    for entry in material.entries:
        advance()
        alike: dict[object, list[ItemContent]] = defaultdict(list)
        for part in entry.outputs:
            if part.media or any(text.strip() for text in part.texts):
                alike[part.media or tuple(text.strip() for text in part.texts)].append(part)
            else:
                empty.append(Hit(part, f"The output of {quoted(part.name)} is empty."))
        for parts in alike.values() if shown and shown.show is not Show.ONE else ():
            names = [part.name for part in parts]
            if len(parts) > 1 and (pairing.pairs is not Pairs.BASELINE or pairing.baseline in names):
                said = f"{listed(names, 4)}: {excerpt(' '.join(parts[0].texts)) or 'the same file'}"
                equal += [Hit(part, said) for part in parts]
    systems = listed((system for system, _ in Counter(hit.part.name for hit in empty).most_common()), 4)
    yield Problem(Fault.EMPTY_OUTPUT, "", empty, lambda n: f"An output is empty in {n}, from {systems}.", _REMEDIES)
    yield Problem(
        Fault.IDENTICAL_OUTPUTS,
        "",
        equal,
        lambda n: f"Outputs that can be shown together are identical in {n}. Comparing them can only give a tie.",
        _REMEDIES,
    )
