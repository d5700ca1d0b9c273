"""The protocols that a study adds by itself: one leak at a time, and each reading of 'vary'."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

from hemobench.config.leaks import Leak, leaks_of
from hemobench.config.protocol import AS_PUBLISHED, HONEST, Protocol
lazy from hemobench.config.study import Study


class Derived(NamedTuple):
    """A protocol that a study adds by itself, and for which families on which schemes."""

    protocol: Protocol
    runs: list[tuple[str, str]]


def derived_protocols(study: Study) -> dict[str, Derived]:
    """By name. One that the config lists stands as it is, and is not among them."""
    derived: dict[str, Derived] = {}
    for family, method in study.leading_methods.items():
        scheme = study.scheme_audited(method)
        protocols = _rungs(study, family, scheme) | _readings(study, family, scheme)
        for name, protocol in protocols.items():
            if name not in study.protocols:
                derived.setdefault(name, Derived(protocol, [])).runs.append((family, scheme))
    return derived


def _rungs(study: Study, family: str, scheme: str) -> dict[str, Protocol]:
    wanted = family in study.pipelines if study.leak_by_leak is None else study.leak_by_leak
    if not (wanted and study.runs_as_listed(family, AS_PUBLISHED, scheme)):
        return {}
    published = study.protocols[AS_PUBLISHED]
    leaks = leaks_of(published, study.all_families[family], study.cohort)
    return dict(_partly_leaky(published, leaks))


def _readings(study: Study, family: str, scheme: str) -> dict[str, Protocol]:
    changes = combinations(study.vary)
    if not any(study.differs(study.changed(change), family) for change in changes):
        return {}
    return {
        f"{base}_reading_{number}": study.protocols[base].model_copy(update={"change": change})
        for number, change in enumerate(changes, 1)
        for base in (AS_PUBLISHED, HONEST)
        if study.runs_as_listed(family, base, scheme)
    }


def _partly_leaky(published: Protocol, leaks: list[Leak]) -> Iterator[tuple[str, Protocol]]:
    """A protocol for each step from leak-free to published, other than those two.

    One name means one protocol, whichever family's leaks it was made from.
    """
    keys: dict[str, Any] = {}
    for leak in leaks[:-1]:
        if not leak.step:
            keys |= {key: published.leaks[key] for key in ("split_after", "tune_before_split")}
        keys |= leak.keys
        yield leak.name, Protocol(**keys, repeats=published.repeats)


def combinations(vary: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """
    >>> combinations({"a": [1, 2], "b": [3]})
    [{'a': 1, 'b': 3}, {'a': 2, 'b': 3}]
    """
    return [dict(zip(vary, values, strict=True)) for values in product(*vary.values()) if vary]
