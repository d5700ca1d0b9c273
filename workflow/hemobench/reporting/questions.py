"""One report from the tables, figures and sentences of each of an outcome's questions."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from hemobench.config.outcome import OVERALL
from hemobench.evaluation.agreement import Agreement
from hemobench.evaluation.performance import Estimate, MethodKey
from hemobench.reporting.caption import Caption
from hemobench.reporting.display import ReportTable
from hemobench.wording import capitalised


def merged(by_question: dict[str, Iterable[ReportTable]]) -> Iterator[ReportTable]:
    """Tables of one name become one with the column 'question', if they have the same columns."""
    by_name: dict[str, dict[str, ReportTable]] = {}
    for question, made in by_question.items():
        for table in made:
            by_name.setdefault(table.name, {})[question] = table
    for tables in by_name.values():
        if len(by_question) == 1:
            yield from tables.values()
        elif len({tuple(each.frame) for each in tables.values()}) == 1:
            yield _one_table(tables)
        else:
            yield from (of_question(each, name, list(by_question)) for name, each in tables.items())


def _one_table(tables: dict[str, ReportTable]) -> ReportTable:
    shown = pd.concat(
        {capitalised(name): each.frame for name, each in tables.items()}, names=["question", None]
    )
    stored = pd.concat(each.stored.assign(question=name) for name, each in tables.items())
    return replace(
        next(iter(tables.values())),
        caption=_one_caption({name: each.caption for name, each in tables.items()}),
        frame=shown.reset_index("question").reset_index(drop=True),
        for_programs=stored,
    )


def _one_caption(captions: dict[str, str]) -> str:
    """A sentence that they all share is given once."""
    split = {name: re.split(r"(?<=\.) ", text) for name, text in captions.items()}
    shared = set.intersection(*map(set, split.values()))
    sentences = [
        text if text in shared else f"{capitalised(name)}: {text}"
        for name, texts in split.items()
        for text in texts
    ]
    return " ".join(dict.fromkeys(sentences))


def of_question[Captioned: ReportTable | Caption](
    item: Captioned, question: str, questions: list[str]
) -> Captioned:
    if len(questions) == 1:
        return item
    name = f"{item.name}_{questions.index(question) + 1}"
    return replace(item, name=name, caption=f"{capitalised(question)}. {capitalised(item.caption)}")


def sentences(by_question: dict[str, Iterable[str]]) -> Iterator[str]:
    """One that holds for every question is given once."""
    texts = {name: list(each) for name, each in by_question.items()}
    shared = set.intersection(*map(set, texts.values()))
    yield from dict.fromkeys(
        text if text in shared else f"{capitalised(name)}: {text}"
        for name, each in texts.items()
        for text in each
    )


def with_overall(summary: ReportTable, agreements: dict[MethodKey, Agreement]) -> ReportTable:
    """Add the results that are of all the questions at once."""
    rows = [
        (*key, metric, *estimate, OVERALL)
        for key, found in agreements.items()
        for metric, estimate in found.estimates.items()
    ]
    if not rows:
        return summary
    columns = [*MethodKey._fields, "metric", *Estimate._fields, "question"]
    stored = pd.concat([summary.stored, pd.DataFrame(rows, columns=columns)], ignore_index=True)
    return ReportTable(summary.name, summary.section, summary.caption, stored)
