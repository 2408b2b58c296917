"""Names of well-known models and their makers, and the names by which a study's systems may be called."""

import re
from collections.abc import Iterable

MAKERS: dict[str, tuple[str, ...]] = {
    "Claude": ("Anthropic",),
    "ChatGPT": ("OpenAI",),
    "GPT": ("OpenAI",),
    "Davinci": ("OpenAI",),
    "Gemini": ("Google", "DeepMind"),
    "Gemma": ("Google", "DeepMind"),
    "Bard": ("Google",),
    "PaLM": ("Google",),
    "Llama": ("Meta", "Facebook"),
    "Vicuna": ("LMSYS",),
    "Alpaca": ("Stanford",),
    "Mistral": ("Mistral AI",),
    "Mixtral": ("Mistral AI",),
    "Qwen": ("Alibaba", "Tongyi"),
    "DeepSeek": ("DeepSeek",),
    "Grok": ("xAI",),
    "Command": ("Cohere",),
    "Phi": ("Microsoft",),
    "Copilot": ("Microsoft",),
    "Falcon": ("TII",),
    "Dolly": ("Databricks",),
    "MPT": ("MosaicML",),
    "Pythia": ("EleutherAI",),
    "Jurassic": ("AI21",),
    "Luminous": ("Aleph Alpha",),
    "ChatGLM": ("Zhipu",),
    "GLM": ("Zhipu",),
    "Kimi": ("Moonshot",),
    "Ernie": ("Baidu",),
    "Nemotron": ("NVIDIA",),
}
# These mean nothing else, so any use of one by its own system counts. The others are also people, animals or topics.
UNMISTAKABLE = frozenset(
    {"Anthropic", "OpenAI", "ChatGPT", "LMSYS", "Qwen", "DeepSeek", "xAI", "Mixtral", "Mistral AI", "MosaicML"}
    | {"EleutherAI", "AI21", "Aleph Alpha", "ChatGLM", "Zhipu", "Nemotron"}
)
_ROLES = frozenset(
    {"model", "system", "human", "reference", "ref", "base", "baseline", "text", "output", "response", "answer", "new"}
    | {"old", "online", "gold", "chosen", "rejected", "assistant", "the", "our", "ours", "step", "option", "version"}
)


def _pieces(system: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", system.rpartition("/")[2][:80])


def family(system: str) -> set[str]:
    """Return the well-known names of a system's model and maker."""
    pieces = {piece.casefold() for piece in _pieces(system)}
    models = {model for model in MAKERS if model.casefold() in pieces}
    makers = {maker for model in models for maker in MAKERS[model]}
    if "OpenAI" in makers:
        models.add("ChatGPT")
    return models | makers


def short_names(systems: Iterable[str]) -> set[str]:
    """Return what each system may call itself: the first word of its name, unless that only says what it is."""
    firsts = (piece for system in systems for piece in _pieces(system)[:1])
    return {word for word in firsts if len(word) > 2 and word.isalpha() and word.casefold() not in _ROLES}


def longest_piece(system: str) -> str:
    """Return the longest run of letters or of digits in a system's name, which every spelling of that name has."""
    return max(_pieces(system), key=len, default="")


def full_name(system: str) -> str | None:
    """Return a pattern for a system's whole name, however it is hyphenated, or None if it could be plain words."""
    pieces = _pieces(system)
    if len(pieces) < 2 or len("".join(pieces)) < 4:
        return None
    numbered = any(piece.isdigit() for piece in pieces) and any(len(piece) > 2 and piece.isalpha() for piece in pieces)
    if numbered and pieces[0].casefold() not in _ROLES:
        return "[-_. ]?".join(map(re.escape, pieces))
    return re.escape(system) if " " not in system and len(system) <= 80 else None
