"""One whole leak-free 5-fold split of the detection study, against the stock pipeline."""

from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from unittest.mock import patch

from hemobench.config.stage import FitStage, StepStage
from hemobench.files import read_item, write_item
from hemobench.models import hmcbcg
from hemobench.stages.fitting import fit_family
from hemobench.stages.scoring import score_part
from hemobench.stages.steps import run_step
from tests.benchmarks import stock
from tests.benchmarks.timing import real_parts, seconds
from tests.support import paper_study


def our_split(part, cache_file):
    """Run the stages as their jobs do. Return the seconds in each, and the clusters' rows."""
    spent, clusters, study = Counter(), [], paper_study("detection")

    @contextmanager
    def timed(name):
        start = perf_counter()
        yield
        spent[name] += perf_counter() - start

    def cached(item):
        with timed("cache"):
            write_item(cache_file, item)
            return read_item(cache_file)

    def member(learner, X, y, fit=hmcbcg._member, **more):
        clusters.extend([(X, y)] * bool(more))
        with timed("tuning" if more else "bagging"):
            return fit(learner, X, y, **more)

    with timed("all"), patch.object(hmcbcg, "_member", member):
        for step in ("impute", "resample"):
            part = cached(part)
            with timed(step):
                (part,) = run_step([part], StepStage.of(step, study.steps[step]))
        part = cached(part)
        for family in ("hmcbcg", "baselines"):
            with timed(family):
                pool = fit_family(part, FitStage.of(family, study.all_families[family]))
            pool = cached(pool)
            with timed("evaluate"):
                records = score_part(part, pool)
            cached(records)
    spent["k-means and votes on DSEL"] = spent.pop("hmcbcg") - spent["tuning"] - spent["bagging"]
    return spent, clusters


def main():
    part = real_parts("detection", "leak_free", "5-fold", "recommended")[0]
    with TemporaryDirectory() as folder:
        file = Path(folder, "cache")
        spent, clusters = min(
            (our_split(part, file) for _ in range(4)), key=lambda run: run[0]["all"]
        )
        whole = spent.pop("all")
        print(f"ours: {whole:.2f} s; " + ", ".join(f"{k} {v:.2f}" for k, v in spent.most_common()))
        stage = FitStage.of("recommended", paper_study("detection").all_families["recommended"])
        ensemble = seconds(lambda: fit_family(part, stage), 3)
        print(f"recommended, on the same rows: {ensemble:.2f} s", flush=True)
        for name, memoise in (("stock", False), ("stock with repeated genomes memoised", True)):
            start = perf_counter()
            tuning = stock.run_split(part.train, part.test, clusters, file, memoise)
            total = perf_counter() - start
            ratios = (
                f"{total / whole:.0f} times ours; its tuning {tuning / spent['tuning']:.0f} times"
            )
            print(f"{name}: {total:.1f} s, {ratios}", flush=True)
