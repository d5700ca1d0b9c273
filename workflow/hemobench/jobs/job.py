"""One job of a rule, as plain values that can be sent to another process."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

from hemobench.config.base import as_list


@dataclass(frozen=True)
class Job:
    rule: str
    study: str | None
    input: SimpleNamespace
    output: SimpleNamespace
    params: SimpleNamespace
    log: Path
    own_files: tuple[str, ...] = ()
    """The user's files of code, which a cached fit may need in order to be read."""

    @classmethod
    def of(cls, scope: dict[str, Any], own_files: dict[str, dict[str, str]]) -> Self:
        """From the names that Snakemake defines in a rule's ``run`` block."""
        study = scope["wildcards"].get("study")
        return cls(
            rule=scope["rule"],
            study=study,
            input=_paths(scope["input"]),
            output=_paths(scope["output"]),
            params=SimpleNamespace(**dict(scope["params"].items())),
            log=Path(scope["log"][0]),
            own_files=tuple(own_files.get(study, ())),
        )

    @property
    def input_paths(self) -> list[Path]:
        return _flatten_paths(self.input)

    @property
    def output_paths(self) -> list[Path]:
        return _flatten_paths(self.output)

    @property
    def output_directory(self) -> Path | None:
        """The rule's ``directory()`` output, which must be named 'folder' to be exported."""
        return getattr(self.output, "folder", None)


def _flatten_paths(files: SimpleNamespace) -> list[Path]:
    return [path for named in vars(files).values() for path in as_list(named)]


def _paths(files: Any) -> SimpleNamespace:
    """Each named file or list of files."""
    return SimpleNamespace(
        **{
            name: Path(named) if isinstance(named, str) else [Path(file) for file in named]
            for name, named in files.items()
        }
    )
