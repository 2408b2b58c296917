"""Draws an item's units: which of its outputs are shown together."""

import random
from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import TypeAlias

from annotator.lead.core.settings import Settings
from annotator.model.settings import Pairs, Show
from annotator.store.key import ledger
from annotator.store.key.items import Item

Systems: TypeAlias = tuple[str, ...]


def can_show(settings: Settings, item: Item) -> bool:
    """Tell whether an item has the outputs that a unit needs."""
    outputs = settings.form.outputs
    pairing = settings.pairing
    if outputs is None:
        least = 0
    elif outputs.show is Show.PAIR:
        least = 2
    else:
        least = 1
    return len(item.outputs) >= least and (pairing.pairs is not Pairs.BASELINE or pairing.baseline in item.outputs)


def sample_rank(seed: bytes, item: str) -> int:
    """Return an item's drawn rank. Where the plan takes only so many items, it takes those that rank first."""
    return ledger.derive(seed, f"sample {item}")


class Pairer:
    """Chooses units item by item, keeping sampled pairs balanced over the study."""

    def __init__(self, settings: Settings, drawn: Iterable[Systems], rng: random.Random) -> None:
        self._settings = settings
        self._rng = rng
        self._pair_uses = Counter(drawn)

    def units(self, item: Item, had: list[Systems], imported: list[Systems]) -> list[Systems]:
        """Return every unit that the plan wants of an item now. `had` are those that it wanted before."""
        systems = tuple(item.outputs)
        outputs = self._settings.form.outputs
        pairing = self._settings.pairing
        if outputs is None:
            return [()]
        if outputs.show is Show.ONE:
            return [(system,) for system in systems]
        if outputs.show is Show.ALL:
            return [systems] if systems else []
        pairs: list[Systems] = list(combinations(systems, 2))
        if pairing.pairs is Pairs.BASELINE:
            return [pair for pair in pairs if pairing.baseline in pair]
        if pairing.pairs is Pairs.ALL:
            return pairs
        return had + self._sample(item, pairs, had, imported)

    def _sample(self, item: Item, pairs: list[Systems], had: list[Systems], imported: list[Systems]) -> list[Systems]:
        """Draw an item's new pairs: imported ones first, then the least used."""
        wanted = self._settings.pairing.per_item
        # A system that comes late is sampled at the rate of the others, on top of the pairs drawn before.
        early = {system for system, output in item.outputs.items() if output.planned} if had else set()
        fresh = [pair for pair in pairs if pair not in had and not set(pair) <= early]
        if had and fresh:
            wanted = max(1, wanted - len(had), round(len(had) * len(fresh) / max(len(pairs) - len(fresh), 1)))
        uses = Counter(system for pair in had for system in pair)  # Within this item.
        self._rng.shuffle(fresh)

        def cost(pair: Systems) -> tuple[bool, int, int]:
            return pair not in imported, self._pair_uses[pair], uses[pair[0]] + uses[pair[1]]

        chosen: list[Systems] = []
        while fresh and len(chosen) < wanted:
            pair = min(fresh, key=cost)
            fresh.remove(pair)
            chosen.append(pair)
            self._pair_uses[pair] += 1
            uses.update(pair)
        return chosen
