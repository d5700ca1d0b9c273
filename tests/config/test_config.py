from itertools import compress, product

import pytest
from tests.support import OUTCOME, ROOT, paper_study, study_of

from hemobench.config.describe import generated
from hemobench.config.load import load_config, parse_config
from hemobench.config.plan import Plan
from hemobench.config.study import Study
from hemobench.errors import InputError
from hemobench.families.baselines.settings import Baselines


def parsed(name="mine", **study):
    return parse_config({"studies": {name: {"cohort": {"file": "a.csv", **OUTCOME}, **study}}})


@pytest.mark.parametrize(
    ("study", "message"),
    [
        ({"repeets": 3}, "studies.mine: 'repeets' is not a known key. Did you mean 'repeats'"),
        ({"families": {"hmcbg": None}}, "Did you mean 'hmcbcg'"),
        ({"families": {"hmcbcg": {"tuning": {"agent": 3}}}}, "Did you mean 'agents'"),
        ({"families": {"hmcbcg": {"chain": ["resample"]}}}, "needs 'impute' before it"),
        ({"families": {"baselines": {"chain": ["scale"]}}}, "needs the step 'impute'"),
        ({"families": {"baselines": {"chain": ["impute", "selct"]}}}, "Did you mean 'select'"),
        ({"families": {"baselines": {"chain": ["impute", "impute"]}}}, "once each"),
        ({"families": {"rf_svm": {"chain": ["impute", "select", "scale"]}}}, "as its last"),
        ({"protocols": {"leak_free": {"patients": 2000}}}, "shuffled control alone"),
        ({"families": {}}, "at least one family"),
        ({"headline": "recomended"}, "Did you mean 'recommended'"),
        ({"schemes": ["5fold"]}, "not a scheme"),
        ({"schemes": ["5-fold", "external"]}, "needs 'external' under 'cohort'"),
        ({"repeats": 0}, "repeats: Input should be greater"),
        ({"protocols": {"published": None}}, "must list leak_free"),
        ({"protocols": {"leak_free": {"split_after": "impute"}}}, "takes only"),
        ({"protocols": {"leak_free": None, "publishd": None}}, "Did you mean 'published'"),
        (
            {"protocols": {"leak_free": None, "x": {"change": {"steps.impute.round": 2}}}},
            "'rounds'",
        ),
        ({"name": "figures"}, "can't be called 'figures'"),
        ({"name": "reference"}, "can't be called"),
        ({"name": "../up"}, "should match pattern"),
    ],
)
def test_faults_are_named(study, message):
    with pytest.raises(InputError, match=message):
        parsed(**study)


def test_a_key_that_is_given_twice_is_refused_from_format_2(tmp_path):
    study = "studies:\n  a:\n    repeats: 1\n    repeats: 2\n"
    study += "    cohort: {file: a.csv, outcome: y, positive: 1}\n"
    (tmp_path / "c.yaml").write_text("format: 1\n" + study)
    assert load_config(tmp_path / "c.yaml").studies["a"].repeats == 2
    (tmp_path / "c.yaml").write_text("format: 2\n" + study)
    with pytest.raises(InputError, match="'repeats' twice, on lines 4 and 5"):
        load_config(tmp_path / "c.yaml")


def test_the_default_is_honest():
    study = parsed().studies["mine"]
    assert not any(protocol.leaky for protocol in study.protocols.values())
    assert (study.headline, study.schemes) == ("recommended", ["5-fold"])


@pytest.mark.parametrize(
    "file", ["config/config.yaml", "config/demo.yaml", "tests/fixtures/config-1.yaml"]
)
def test_a_resolved_config_reads_back_unchanged(file):
    for study in load_config(ROOT / file).studies.values():
        assert Study(**study.model_dump(mode="json")).model_dump() == study.model_dump()


def test_a_protocol_is_a_path():
    runs = Plan(paper_study("detection"), seed=0).runs
    folders = {
        run.protocol: run.folder for run in runs if (run.scheme, run.family) == ("5-fold", "hmcbcg")
    }
    assert folders["published"] == "repeats-0-9/impute/resample/split-5-fold/hmcbcg"
    assert folders["leak_free"] == "repeats-0-9/split-5-fold/impute/resample/hmcbcg"
    assert folders["leak_free_shuffled"] == "shuffles-0-4/split-5-fold/impute/resample/hmcbcg"


def test_a_changed_setting_branches_off_at_its_own_step():
    change = {"change": {"steps.resample.enn_rule": "mode"}}
    study = study_of(families={"hmcbcg": None}, protocols={"leak_free": None, "other": change})
    usual, other = (run.folder.split("/") for run in Plan(study, seed=0).runs)
    assert usual[:4] == other[:4]
    assert usual[4] != other[4]


@pytest.mark.parametrize(
    ("split_after", "early"),
    [
        ("select", ["impute", "select"]),
        ("resample", ["impute", "select", "resample"]),
        ("scale", ["impute"]),  # This chain has none, and it would usually come second.
        ("all", ["impute", "select", "resample"]),
    ],
)
def test_the_split_follows_a_chains_own_order(split_after, early):
    assert Baselines(chain=["impute", "select", "resample"]).steps_before(split_after) == early


def get_published_stages(version, chain, split_after):
    """Return the stage names of 'published', after a dump and a second parse, as in a job."""
    study = {
        "cohort": {"file": "a.csv", **OUTCOME},
        "families": {"baselines": {"chain": chain}},
        "protocols": {"published": {"split_after": split_after}, "leak_free": None},
    }
    config = parse_config(version | {"studies": {"mine": study}})
    reparsed = parse_config(config.model_dump(mode="json")).studies["mine"]
    return Plan(reparsed, seed=0).runs[0].folder.split("/")[1:-1]


@pytest.mark.parametrize("version", [{}, {"format": 1}, {"format": 2}])
def test_split_after_select_keeps_later_steps_after_split(version):
    stages = get_published_stages(version, ["impute", "select", "resample"], "select")
    assert stages == ["impute", "select", "split-5-fold", "resample"]


@pytest.mark.parametrize("version", [{}, {"format": 1}])
@pytest.mark.parametrize("included", list(product([False, True], repeat=3)))
def test_split_after_select_precedes_split_with_every_format_1_chain(version, included):
    """Format 1 allowed only this order, and stored 'published' as 'split_after: select'."""
    chain = ["impute", *compress(["scale", "resample", "select"], included)]
    assert get_published_stages(version, chain, "select") == [*chain, "split-5-fold"]


@pytest.mark.parametrize(("headline", "family"), [(None, "recommended"), ("LR", "baselines")])
def test_a_control_can_follow_the_headline_method(headline, family):
    protocols = {"leak_free": None, "leak_free_shuffled": {"headline_only": True}}
    runs = Plan(parsed(protocols=protocols, headline=headline).studies["mine"], seed=0).runs
    assert [run.family for run in runs if run.protocol == "leak_free_shuffled"] == [family]


def test_the_papers_settings_are_not_shrunk():
    detection, severity = paper_study("detection"), paper_study("severity")
    ga, sma = detection.families.hmcbcg.tuning, severity.families.rf_svm.tuning
    assert (detection.repeats, len(detection.schemes), ga.agents, ga.iterations) == (10, 3, 50, 30)
    assert (severity.repeats, sma.agents, sma.iterations) == (20, 20, 50)


def test_the_schema_and_the_list_of_keys_are_current():
    for file, text in generated().items():
        assert file.read_text(encoding="utf-8") == text, "run `make schema`"
