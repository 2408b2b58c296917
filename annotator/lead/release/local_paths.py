"""Takes the folders out of local paths, since a folder's name may be a login name."""

import re

_ROOT = r"(?:file://)?(?:~|/(?:home|Users|root|tmp|mnt|media|Volumes|var|srv|opt|data|scratch|work|private))/"
_WINDOWS = r"(?:[A-Za-z]:[\\/]|\\\\[\w.-]+\\)"
_PATH_IN_PROSE = re.compile(rf"(?<![\w./\\:-])(?:{_ROOT}|[A-Za-z]:[\\/]Users[\\/])[^\s\"'<>()\[\]`]+")
_WHOLE_PATH = re.compile(rf"(?:{_ROOT}|{_WINDOWS}|/[\w.-]+/(?=.*\.\w{{1,5}}\Z))[^\n]*")
_HOME = re.compile(r"[\\/](?:home|Users)[\\/]")


def is_path(text: str) -> bool:
    """Tell whether the whole text is a local path."""
    return bool(_WHOLE_PATH.fullmatch(text))


def names_a_login(text: str) -> bool:
    """Tell whether the whole text is a path in someone's home folder."""
    return is_path(text) and bool(_HOME.search(text))


def _file_name(path: str) -> str:
    """Return the file name at the end of a path, or "[path]" if it ends in a folder or a login name."""
    name = re.split(r"[\\/]", path)[-1]
    return name if re.search(r"\w\.\w", name) and not re.search(r"(?:home|Users)[\\/][^\\/]*\Z", path) else "[path]"


def shortened(text: str) -> str:
    """Return the text with each path in it cut down to its file's name."""
    return _PATH_IN_PROSE.sub(lambda path: _file_name(path[0]), text)


def shortened_cell(text: str) -> str:
    """Shorten the paths in a table cell, which may be a single path with spaces in it."""
    return shortened(_file_name(text) if is_path(text) else text)
