"""Code that a config names: a class in an installed library, or in the user's own file.

A file becomes a module that is named after its content. So a worker never runs an older version
of it, and a cached fit or a saved model asks for the very code that it was made with.
"""

import hashlib
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType
from typing import Any, NamedTuple

from hemobench.errors import InputError, nearest

PREFIX = "hemobench_own_"
LONGEST_CAUSE = 300


class OwnFile(NamedTuple):
    name: str
    source: bytes

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.source).hexdigest()

    @property
    def module(self) -> str:
        return PREFIX + self.checksum[:16]


class _Importer(MetaPathFinder, Loader):
    """Imports the files that it has been offered, when something asks for one."""

    def __init__(self) -> None:
        self.files: dict[str, OwnFile] = {}

    def find_spec(self, name: str, *_: Any, **__: Any) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in self.files else None

    def exec_module(self, module: ModuleType) -> None:
        file = self.files[module.__name__]
        exec(compile(file.source, file.name, "exec"), vars(module))


_IMPORTER = _Importer()
sys.meta_path.append(_IMPORTER)


def offer(file: OwnFile) -> str:
    """Let a file be imported, and return its module's name. Nothing of it runs until then."""
    _IMPORTER.files[file.module] = file
    return file.module


def offered(modules: Iterable[str]) -> list[OwnFile]:
    return [_IMPORTER.files[name] for name in sorted(set(modules) & _IMPORTER.files.keys())]


def read(path: str) -> OwnFile:
    if not Path(path).is_file():
        raise InputError(f"There is no file '{path}'. Put it beside the config.")
    return OwnFile(Path(path).name, Path(path).read_bytes())


def place_and_name(use: str) -> tuple[str, str]:
    """
    >>> place_and_name("steps.py:Fill"), place_and_name("sklearn.svm.SVC")
    (('steps.py', 'Fill'), ('sklearn.svm', 'SVC'))
    """
    place, _, name = use.rpartition(":" if ":" in use else ".")
    return place, name


def is_file(place: str) -> bool:
    return place.endswith(".py")


def is_own(thing: Any) -> bool:
    return getattr(thing, "__module__", "").startswith(PREFIX)


def resolve(use: str) -> Any:
    """The class or the function that 'module:Name' or 'file.py:Name' stands for."""
    place, name = place_and_name(use)
    module = offer(read(place)) if is_file(place) else place
    import_module("sklearn.experimental.enable_iterative_imputer")
    with blaming(f"Importing '{place}'"):
        found = _imported(module)
    try:
        return reduce(getattr, name.split("."), found)
    except AttributeError:
        public = [each for each in dir(found) if not each.startswith("_")]
        raise InputError(f"'{place}' has no '{name}'. {nearest(name, public)}") from None


def _imported(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        package, _, missing = str(error.name).rpartition(".")
        if package:
            hint = nearest(missing, _modules_in(package))
        elif Path(f"{module}.py").is_file():
            hint = f"For your own file, write '{module}.py' before the colon."
        else:
            hint = "Check its spelling, or install it beside hemobench."
        raise InputError(f"There is no module '{error.name}'. {hint}") from None


def _modules_in(package: str) -> list[str]:
    folders = getattr(import_module(package), "__path__", [])
    return [each.name for each in iter_modules(folders) if not each.name.startswith("_")]


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turn any error into a message, which names the user's file and line if it came from one."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        # Later lines often print the array or the table.
        said = error.msg if isinstance(error, SyntaxError) else str(error).strip().split("\n")[0]
        cause = f"{type(error).__name__}: {said[:LONGEST_CAUSE]}"
        raise InputError(f"{what} failed{_own_line(error)}. {cause}") from None


def _own_line(error: BaseException) -> str:
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).startswith(PREFIX)
    ]
    if isinstance(error, SyntaxError) and error.filename and not places:
        places = [(error.filename, error.lineno or 1)]
    return " at {}, line {}".format(*places[-1]) if places else ""
