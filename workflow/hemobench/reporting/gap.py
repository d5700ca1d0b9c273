"""Where a paper's figure comes from: what each leak is worth, and what each unstated choice is."""

from dataclasses import dataclass
from math import isnan, nan
from typing import Any, NamedTuple

from hemobench.config.code_in_words import value_in_words
from hemobench.config.code_paths import with_file_names
from hemobench.config.protocol import AS_PUBLISHED, HONEST
from hemobench.config.writing import as_yaml
from hemobench.evaluation.metrics import AUC, Metric
from hemobench.evaluation.performance import Estimate
from hemobench.reporting.labels import leaks_in_words
from hemobench.reporting.study import FinishedStudy


@dataclass(frozen=True)
class Audited:
    """A method, with the metric and the scheme on which the paper gives its figure."""

    method: str
    metric: Metric
    scheme: str
    printed: float

    def score(self, study: FinishedStudy, protocol: str) -> Estimate:
        return study.performance(self.method, protocol, self.scheme).as_judged(self.metric)

    def chance(self, study: FinishedStudy, protocol: str = HONEST) -> float:
        return study.chance(self.metric, self.method, protocol, self.scheme)

    def short_by(self, value: float) -> float:
        """How much worse than the paper's figure a value is."""
        return abs(value - self.metric.ideal) - abs(self.printed - self.metric.ideal)


class Rung(NamedTuple):
    protocol: str
    leak: str
    """What it lets in, beyond the rung before."""
    score: Estimate
    added: float


class Reading(NamedTuple):
    change: dict[str, Any]
    """What differs from the study's own settings."""
    is_leaky: bool
    score: Estimate

    @property
    def in_words(self) -> str:
        settings = with_file_names(self.change).items()
        return "; ".join(f"{key} = {as_yaml(to)}" for key, to in settings) or "as in the config"


def subjects(study: FinishedStudy, every_metric: bool = False) -> list[Audited]:
    """The headline method and each pipeline. Other families count if that method has no leak."""
    config, found = study.config, []
    headline_leaks = AS_PUBLISHED in config.protocols and study.leaks(AS_PUBLISHED)
    for family, method in config.leading_methods.items():
        scheme = config.scheme_audited(method)
        is_wanted = method == study.headline or family in config.pipelines or not headline_leaks
        if is_wanted and study.ran(HONEST, scheme, method):
            for metric in _metrics(study, method, scheme)[: None if every_metric else 1]:
                printed = study.paper.value(scheme, method, metric) if study.paper else nan
                found.append(Audited(method, metric, scheme, printed))
    return found


def _metrics(study: FinishedStudy, method: str, scheme: str) -> list[Metric]:
    """Those of the method's claims, levels first, or else the study's own."""
    about = [
        each
        for each in study.tested.claims
        if each.evidence and each.claim.scheme == scheme and method in each.claim.methods
    ]
    claimed = [each.metric for each in sorted(about, key=lambda each: not each.claim.is_level)]
    has_own = not isnan(study.estimate(study.main_metric, method, scheme=scheme).mean)
    return list(dict.fromkeys(claimed)) or [study.main_metric if has_own else AUC]


def protocols_run(study: FinishedStudy, subject: Audited, shuffled: bool = False) -> list[str]:
    return [
        name
        for name, protocol in study.config.all_protocols.items()
        if protocol.shuffle == shuffled and study.ran(name, subject.scheme, subject.method)
    ]


def ladder(study: FinishedStudy, subject: Audited) -> list[Rung]:
    """From leak-free to the leakiest, by protocols that each have all the leaks of the last."""
    unchanged = [
        name
        for name in protocols_run(study, subject)
        if not study.config.all_protocols[name].change
    ]
    leaks = {name: study.leaks(name, subject.method) for name in unchanged}
    every = leaks.get(AS_PUBLISHED) or max(leaks.values(), key=len)
    by_count = {0: HONEST}
    for name in sorted(leaks, key=lambda name: name != AS_PUBLISHED):
        if leaks[name] == every[: len(leaks[name])]:
            by_count.setdefault(len(leaks[name]), name)

    rungs, passed = [Rung(HONEST, "none", subject.score(study, HONEST), nan)], 0
    for count in sorted(by_count)[1:]:
        score, words = subject.score(study, by_count[count]), leaks_in_words(every[passed:count])
        rungs.append(Rung(by_count[count], words, score, score.mean - rungs[-1].score.mean))
        passed = count
    return rungs


def readings(study: FinishedStudy, subject: Audited) -> list[Reading]:
    """The study's own settings, those that a protocol changes, and any that a family adds."""
    config, family = study.config, study.config.methods[subject.method]
    ran = {name: config.all_protocols[name] for name in protocols_run(study, subject)}
    changed = [name for name in ran if config.differs(config.changed_by(name), family)]
    further = [each for make in study.makers("readings") for each in make(study, subject)]
    if not (changed or further):
        return []
    # One of the combinations of 'vary' may be the study's own settings, and then stands for them.
    same = [
        name for name in ran if name in config.derived and ran[name].change and name not in changed
    ]
    own = [] if same else [name for name in (AS_PUBLISHED, HONEST) if name in ran]
    published_leaks = AS_PUBLISHED in ran and study.leaks(AS_PUBLISHED, subject.method)
    found: dict[str, Reading] = {}
    for name in own + [name for name in ran if name in (*same, *changed)]:
        leaks = study.leaks(name, subject.method)
        is_usual = not leaks or name in config.derived or leaks == published_leaks
        change = ran[name].change | ({} if is_usual else {"leaks": leaks_in_words(leaks)})
        # With no leak, the published reading is the leak-free one, which has an interval too.
        found[repr((change, bool(leaks)))] = Reading(
            change, bool(leaks), subject.score(study, name)
        )
    return [*found.values(), *further]


def short_name(reading: Reading, every: list[Reading]) -> str:
    """Each key by its last part, or its last two if that is not enough."""
    keys = {key for each in every for key in each.change}

    def tail(key: str, parts: int = 1) -> str:
        return " ".join(key.split(".")[-parts:]).replace("_", " ")

    is_shared = len(set(map(tail, keys))) < len(keys)
    changes = reading.change.items()
    texts = [f"{tail(key, 1 + is_shared)} = {value_in_words(to)}" for key, to in changes]
    return ", ".join(texts) or "the main reading"
