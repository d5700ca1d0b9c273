"""The user's own files of code, and the libraries, wherever a config names them."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from hemobench.own_code import is_file, place_and_name

_IN_A_FILE = re.compile(r"(.+\.py)(:[\w.]+)")


def with_files_beside(settings: Any, folder: Path) -> Any:
    """Make each path good from the run's folder, where the config lies in another."""

    def found(path: Path) -> Path:
        beside = (folder / path).absolute()
        if not beside.is_file():
            return path
        return beside.relative_to(Path.cwd()) if beside.is_relative_to(Path.cwd()) else beside

    return _with_paths(settings, found)


def with_file_names(settings: Any) -> Any:
    """For whatever is published.

    >>> with_file_names({"a": [{"use": "/home/ana/steps.py:Fill"}]})
    {'a': [{'use': 'steps.py:Fill'}]}
    """
    return _with_paths(settings, lambda path: Path(path.name))


def own_files_in(settings: Any) -> list[str]:
    matches = (_IN_A_FILE.fullmatch(text) for _, text in _texts(settings))
    return sorted({match[1] for match in matches if match})


def modules_in(settings: Any) -> list[str]:
    places = (place_and_name(text)[0] for key, text in _texts(settings) if key == "use")
    return [place for place in places if place and not is_file(place)]


def _texts(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each text, with the last part of the key that it stands under."""
    if isinstance(value, str):
        yield key.rpartition(".")[2], value
    for name, each in value.items() if isinstance(value, dict) else ():
        yield from _texts(each, str(name))
    for each in value if isinstance(value, list | tuple) else ():
        yield from _texts(each, key)


def _with_paths(value: Any, change: Callable[[Path], Path]) -> Any:
    if isinstance(value, dict):
        return {key: _with_paths(each, change) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_with_paths(each, change) for each in value]
    match = _IN_A_FILE.fullmatch(value) if isinstance(value, str) else None
    return f"{change(Path(match[1]))}{match[2]}" if match else value
