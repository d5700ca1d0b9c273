"""A cohort's config as it is stored in model files and archives, without rare values."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import chain, filterfalse
from typing import Any

import pandas as pd

from hemobench.config.cohort import CohortConfig, limit_in
from hemobench.config.competing import ANY_VALUE
from hemobench.config.dictionary import Column
from hemobench.data.cells import is_gap, is_unit, label, meaning, number, word
from hemobench.data.guessing.missing_codes import MISSING_CODE
from hemobench.data.privacy import FEWEST_PATIENTS, OTHER, is_common, patients_with_each
from hemobench.data.table import Table

WITHHELD = "(withheld)"
OUTCOME_PLACEHOLDERS = {
    key: f"({key} value withheld)" for key in ("positive", "negative", "leave_out", "competing")
}
INCOMPLETE_LINE = (
    "text that under five patients share is withheld from this line, so restore it to reproduce "
    "the published results"
)


class RareValueDetector:
    """Decide which texts of one column under ``FEWEST_PATIENTS`` of ``patient_ids`` share.

    With ``has_all_sources``, ``tables`` holds every cell that the column's line has read. A text
    that is absent from them is then no patient's value, and is not rare.
    """

    def __init__(
        self, tables: list[Table], name: str, patient_ids: pd.Series, has_all_sources: bool = False
    ) -> None:
        self.tables = [table for table in tables if name in table.cells]
        self.name, self.patient_ids, self.has_all_sources = name, patient_ids, has_all_sources

    def is_rare(self, text: str) -> bool:
        key = label(text)
        if is_common(text) or is_gap(key) or word(key) == OTHER:
            return False
        code_by_label = {
            value_label: code
            for table in self.tables
            for code, value_label in table.value_labels.get(self.name, {}).items()
        }
        return self._has_few_patients(code_by_label.get(key, key), self._label_counts)

    def is_rare_flag(self, text: str) -> bool:
        """Return whether ``text`` is rare as the word after a number."""
        if len(text) == 1:
            return False
        suffixes = [table.spread(self.name, table[self.name].unit) for table in self.tables]
        return self._has_few_patients(label(text), self._count_patients(suffixes))

    @cached_property
    def _label_counts(self) -> pd.Series:
        return self._count_patients([table.labels(self.name) for table in self.tables])

    def _count_patients(self, columns: list[pd.Series]) -> pd.Series:
        values = pd.concat(columns) if columns else pd.Series(dtype="str")
        return patients_with_each(values, self.patient_ids.reindex(values.index))

    def _has_few_patients(self, key: str, counts: pd.Series) -> bool:
        return counts[key] < FEWEST_PATIENTS if key in counts else not self.has_all_sources


def public_config(
    config: CohortConfig, table: Table, groups: pd.Series, external_tables: Sequence[Table] = ()
) -> dict[str, Any]:
    """Return the resolved config without any text that under five patients share."""
    patient_ids = _get_patient_ids(table, config.patient, groups)
    public = config.model_dump(mode="json")

    def withhold(texts: list[str], column_name: str, placeholder: str = WITHHELD) -> list[str]:
        is_rare = RareValueDetector([table], column_name, patient_ids).is_rare
        return list(dict.fromkeys(placeholder if is_rare(text) else text for text in texts))

    for key in ("positive", "negative", "leave_out"):
        public[key] = withhold(public[key], config.outcome, OUTCOME_PLACEHOLDERS[key])
    for key in ("grades", "classes"):
        public[key] = [withhold(texts, config.outcome, OTHER) for texts in public[key]]
    for name, texts in config.competing_values.items():
        if ANY_VALUE not in texts:
            public["competing"][name] = withhold(texts, name, OUTCOME_PLACEHOLDERS["competing"])
    if config.external and config.external.values:
        public["external"]["values"] = withhold(config.external.values, str(config.external.column))
    for name, texts in config.keep.items():
        if not limit_in(texts[0]):
            public["keep"][name] = withhold(texts, name)
    public["columns"] = _redact_columns(config, [table, *external_tables], patient_ids, groups)
    return public


def restore_withheld_outcomes(config: CohortConfig, table: Table) -> CohortConfig:
    """Replace an archived config's placeholder by the rare outcome values that it does not list.

    With several placeholders the assignment is ambiguous, and ``config`` is returned unchanged.
    """
    restored = config.model_copy(deep=True)
    competing = restored.competing_values.get(config.outcome, [])
    value_lists = [*restored.values, restored.leave_out, competing]
    placeholders = {*OUTCOME_PLACEHOLDERS.values(), *([OTHER] if config.has_levels else [])}
    slots = [(texts, text) for texts in value_lists for text in texts if text in placeholders]
    if len(slots) != 1:
        return config
    ((texts, placeholder),) = slots
    value_labels = table.value_labels.get(config.outcome, {})
    observed = [
        value_labels.get(text, text) for text in table.labels(config.outcome).dropna().unique()
    ]
    listed = set(map(meaning, chain(*value_lists)))
    listed |= {meaning(text) for code, text in value_labels.items() if meaning(code) in listed}
    patient_ids = _get_patient_ids(table, config.patient, pd.Series(dtype=int))
    is_rare = RareValueDetector([table], config.outcome, patient_ids).is_rare
    withheld = [text for text in observed if meaning(text) not in listed and is_rare(text)]
    if placeholder in observed or not withheld:
        return config
    index = texts.index(placeholder)
    texts[index : index + 1] = withheld
    return restored


def _get_patient_ids(table: Table, patient: str | None, groups: pd.Series) -> pd.Series:
    """Return each row's patient. A row with no outcome has no group, so its id is used."""
    ids = table.labels(patient) if patient else pd.Series(table.rows, table.rows).astype("str")
    return groups.astype("str").reindex(table.rows).fillna("left out " + ids.fillna(""))


def _redact_columns(
    config: CohortConfig, tables: list[Table], patient_ids: pd.Series, groups: pd.Series
) -> dict[str, dict[str, Any]]:
    """Redact each line. Inputs are counted in the analysed rows, and other columns in all rows."""
    table_count = 2 if config.external and not config.external.column else 1
    has_all_sources = len(tables) == table_count and not tables[0].reshaped
    ratio_parts = set(chain(*config.ratios.values()))
    columns = {}
    for name, line in config.lines.items():
        is_input = line.role == "feature" or name in ratio_parts
        ids = groups if is_input else patient_ids
        detector = RareValueDetector(tables, name, ids, has_all_sources)
        if line.type == "category" or line.values:
            redacted, is_equivalent = _redact_categories(line, detector.is_rare, is_input)
        else:
            redacted, is_equivalent = _redact_numbers(line, detector)
        columns[name] = redacted.model_dump(mode="json", exclude_defaults=True)
        if not is_equivalent:
            columns[name]["doubt"] = INCOMPLETE_LINE
    return columns


def _redact_categories(
    line: Column, is_rare: Callable[[str], bool], is_input: bool
) -> tuple[Column, bool]:
    """Return the line without rare text, and whether it reads the table to the same values.

    An input's rare categories are already pooled, so the names of its levels can be stored.
    """
    missing = [text for text in line.missing if MISSING_CODE.fullmatch(text) or not is_rare(text)]
    if not is_input and any(map(is_rare, line.values)):
        # The categories are then inferred from the table again.
        is_equivalent = missing == line.missing and not any(line.values.values())
        return line.changed(values={}, unlisted=None, missing=missing), is_equivalent
    values = {
        level: [text for text in spellings if len(text) == 1 or not is_rare(text)]
        for level, spellings in line.values.items()
    }
    if line.unlisted:
        values[line.unlisted] = list(filterfalse(is_rare, line.values[line.unlisted]))
    # A text that is no longer listed is read as the level ``unlisted``, or else as missing.
    is_equivalent = (not line.unlisted or missing == line.missing) and all(
        values[level] == line.values[level] for level in values if level != line.unlisted
    )
    return line.changed(values=values, missing=missing), is_equivalent


def _redact_numbers(line: Column, detector: RareValueDetector) -> tuple[Column, bool]:
    """Return the line without rare text, and whether it reads the table to the same values."""

    def can_publish(text: str) -> bool:
        parsed = number(text)
        is_plain_number = parsed is not None and (not parsed.unit or is_unit(parsed.unit))
        return is_plain_number or not detector.is_rare(text)

    redacted = line.changed(
        flags=list(filterfalse(detector.is_rare_flag, line.flags)),
        missing=list(filter(can_publish, line.missing)),
        numbers={text: value for text, value in line.numbers.items() if can_publish(text)},
    )
    # A word that is no longer listed under ``missing`` is unreadable, and so missing too.
    return redacted, (redacted.flags, redacted.numbers) == (line.flags, line.numbers)
