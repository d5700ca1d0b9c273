"""The whole config, and how it is read and checked."""

from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import Field, ValidationError, model_validator

from hemobench.config.base import Name, Section, faults_in
from hemobench.config.code_paths import with_files_beside
from hemobench.config.paper import PAPERS, audited_papers
from hemobench.config.study import Study
from hemobench.config.yaml_loader import load_yaml
from hemobench.errors import InputError
from hemobench.registry import STEPS

RULES = (
    *("all", "default", "download", "filter", "label_rows", "draw", "split", *STEPS),
    *("build_pool", "evaluate", "importance", "summarise", "t_tests", "tables", "figures"),
    *("models", "write_report", "publish", "verify", "update_reference"),
)
RESERVED = {*RULES, "reference", "logs"}
AUDITS, PIPELINE_RULE, PAGE_RULE = "audits", "pipeline_step", "write_page"
"""Rules that exist only where a config needs them, so that an older one may use their names."""


class Tolerance(Section):
    """How far a number may lie from the reference: absolute + relative × the reference."""

    absolute: float = Field(0.005, ge=0)
    """The fixed part."""
    relative: float = Field(0.01, ge=0)
    """The part that grows with the number."""


class Config(Section):
    """A hemobench config."""

    format: Literal[1, 2] = 2
    """The version of this file's format. Format 2 adds keys to format 1, and changes none."""
    seed: int = Field(0, ge=0)
    """Every random choice derives from this."""
    studies: dict[Name, Study] = Field(min_length=1)
    """Each study's name is its target and its folder under results."""
    audits: bool = False
    """Whether to add the further papers that hemobench audits, under the target 'audits'."""
    verify: Tolerance = Tolerance()

    @model_validator(mode="after")
    def _completed(self) -> Self:
        for name in audited_papers() if self.audits else ():
            if name not in self.studies:
                self.studies[name] = _audit_of(name)
        for name in self.studies.keys() & {*RESERVED, *self.optional_rules}:
            raise ValueError(f"a study can't be called '{name}', which the workflow uses itself.")
        return self

    @property
    def optional_rules(self) -> list[str]:
        declares = any(study.pipelines or study.compare for study in self.studies.values())
        has_pages = any(study.pages for study in self.studies.values())
        return [AUDITS] * self.audits + [PIPELINE_RULE] * declares + [PAGE_RULE] * has_pages


def _audit_of(paper: str) -> Study:
    given = yaml.safe_load((PAPERS / paper / "study.yaml").read_bytes())
    study = given | {"paper": paper, "default": False}
    return Study.model_validate(with_files_beside(study, PAPERS / paper))


def parse_config(given: Any, folder: Path | None = None) -> Config:
    """Validate a config, and name each faulty key. ``folder`` is where it was read from."""
    try:
        return Config.model_validate(with_files_beside(given, folder) if folder else given)
    except ValidationError as error:
        raise InputError("\n  ".join(["The config is not valid.", *faults_in(error)])) from None


def parsed[SomeSection: Section](
    section: type[SomeSection], options: dict[str, Any]
) -> SomeSection:
    """From a command's options."""
    try:
        return section(**options)
    except ValidationError as error:
        raise InputError(" ".join(faults_in(error)).removeprefix("top level: ")) from None


def load_config(path: Path) -> Config:
    if not path.is_file():
        raise InputError(f"There is no {path}. Write one with 'hemobench init'.")
    return parse_config(load_yaml(path))
