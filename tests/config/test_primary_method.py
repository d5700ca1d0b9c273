"""The effect of adding a pipeline to a study."""

import pytest
from tests.support import OUTCOME, paper_study

from hemobench.config.load import parse_config
from hemobench.config.paper import audited_papers
from hemobench.config.plan import Plan
from hemobench.config.protocol import STANDARD_NAMES
from hemobench.config.study import Study

COHORT = {"file": "patients.csv", **OUTCOME, "patient": "id"}
PIPELINES = {"Bayes": {"classifier": "sklearn.naive_bayes:GaussianNB"}}
FAMILIES = {"recommended": None, "baselines": None}


@pytest.mark.parametrize(
    "settings",
    [
        {"families": FAMILIES},
        {"families": {"baselines": None}},
    ],
)
def test_adding_pipeline_preserves_existing_methods(settings):
    before = Study(cohort=COHORT, **settings)
    after = Study(cohort=COHORT, pipelines=PIPELINES, **settings)
    assert (after.headline, after.saved) == (before.headline, before.saved)
    assert after.protocols == before.protocols
    assert list(after.methods) == [*before.methods, "Bayes"]
    assert [run for run in Plan(after, 0).runs if run.family != "Bayes"] == Plan(before, 0).runs
    assert not list(after.warn_of_omitted_families())


def test_adding_pipeline_preserves_primary_method_of_reproduced_paper():
    settings = paper_study("detection").model_dump(mode="json", exclude={"headline"})
    assert Study(**settings | {"pipelines": PIPELINES}).headline == Study(**settings).headline


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"families": FAMILIES, "paper": {"citation": "A paper"}},
        {"paper": {"citation": "A"}},
        {"families": FAMILIES, "headline": "Bayes"},
        {"families": FAMILIES, "leak_by_leak": True},
        {"families": FAMILIES, "vary": {"pipelines.Bayes.features": [["Age"], ["CRP"]]}},
    ],
)
def test_audit_leads_with_pipeline_under_all_protocols(settings):
    study = Study(cohort=COHORT, pipelines=PIPELINES, **settings)
    assert study.headline == "Bayes"
    assert tuple(study.protocols) == STANDARD_NAMES
    assert study.protocols["published"].ignore_patients
    assert Plan(Study(**study.model_dump(mode="json")), 0).runs == Plan(study, 0).runs


def test_listed_published_protocol_audits_pipeline_and_preserves_primary_method():
    pipelines = {"Bayes": PIPELINES["Bayes"] | {"steps": {"scale": None}}}
    protocols = {"published": None, "leak_free": None}
    study = Study(cohort=COHORT, families=FAMILIES, pipelines=pipelines, protocols=protocols)
    assert study.headline == "recommended"
    assert study.protocols["published"].ignore_patients
    assert study.derived["after_scale"].runs == [("Bayes", "5-fold")]


def test_shipped_audits_lead_with_pipeline_beside_families():
    studies = parse_config({"audits": True, "studies": {"mine": {"cohort": COHORT}}}).studies
    for name in audited_papers():
        settings = studies[name].model_dump(mode="json", exclude={"headline"})
        study = Study(**settings | {"families": {"recommended": None}})
        assert study.headline == next(iter(study.pipelines))


def test_replacing_default_families_warns_unless_paper_is_given():
    (warning,) = Study(cohort=COHORT, pipelines=PIPELINES).warn_of_omitted_families()
    assert "'Bayes' is its primary method" in warning
    audit = Study(cohort=COHORT, pipelines=PIPELINES, paper={"citation": "A paper"})
    assert not list(audit.warn_of_omitted_families())
    with_families = Study(cohort=COHORT, pipelines=PIPELINES, families=FAMILIES, headline="Bayes")
    assert not list(with_families.warn_of_omitted_families())


@pytest.mark.parametrize("headline", ["LR", "Bayes"])
def test_recommended_is_saved_beside_another_primary_method(headline):
    study = Study(cohort=COHORT, families=FAMILIES, pipelines=PIPELINES, headline=headline)
    assert study.saved[:2] == [headline, "recommended"]
    assert "recommended" in Plan(study, 0).finals
