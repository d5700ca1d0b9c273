"""The page and the manuscript, as a clinician and a referee meet them."""

import re
from html.parser import HTMLParser

import docx
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats
from sklearn.metrics import class_likelihood_ratios, confusion_matrix
from tests.browser import browser
from tests.outcomes import GRADES, followed, graded
from tests.support import OUTCOME, finished_study, prose_of, study_of

from hemobench.data.cohorts.simulated import simulate
from hemobench.errors import InputError
from hemobench.evaluation.curves import calibration_curve
from hemobench.evaluation.performance import Design, measure
from hemobench.evaluation.thresholds import at_threshold
from hemobench.files import keep_if_edited
from hemobench.reporting.archive import write_archive
from hemobench.reporting.figures import MAKERS, write_figures
from hemobench.reporting.manuscript import write_manuscript
from hemobench.reporting.page import render
from hemobench.reporting.sections.report import report_of
from hemobench.reporting.tables import write_tables

pytestmark = pytest.mark.xdist_group("report")
FRAME = simulate(200, seed=1, prevalence=0.3).rename(columns={"CRP": "CRP (mg/L)", "RBC": "<b>&"})
PLAIN = {"baselines": {"classifiers": ["LR", "RF"]}}
CLAIMS = [
    {"claim": f"It reaches the level that table {n} gives it", "metric": "auc", "value": 0.9}
    for n in range(6)
]
STUDIES = {
    "yes or no": (
        FRAME,
        OUTCOME,
        {
            "families": PLAIN | {"bedside": None},
            "compare": {"Age alone": {"features": "Age"}},
            "subgroups": ["Sex"],
        },
    ),
    "grades": (graded(150, 0), {"outcome": "Grade", "grades": GRADES}, {}),
    "follow-up": (
        followed(250, 0).drop(columns="Truth"),
        {"outcome": "Status", "positive": "dead", "time": "Days", "horizon": 365},
        {"families": {"cox": None}},
    ),
    "audit": (
        FRAME,
        OUTCOME,
        {
            "families": {"baselines": {"classifiers": ["SVM"], "chain": ["impute", "resample"]}},
            "protocols": dict.fromkeys(["published", "leak_free", "published_shuffled"]),
            "paper": {"citation": "A paper", "claims": CLAIMS},
        },
    ),
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.words, self.ids, self.links = html, [], [], []
        self.feed(html.partition("<body>")[2])
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attributes):
        self.ids += [value for key, value in attributes if key == "id"]
        self.links += [value for key, value in attributes if key == "href"]

    def handle_data(self, data):
        self.words.append(data.strip())


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    made = {}

    def report(kind):
        if kind not in made:
            (frame, cohort, keys), folder = STUDIES[kind], tmp_path_factory.mktemp("report")
            config = study_of(cohort={"file": "t.csv", **cohort}, **{"families": PLAIN} | keys)
            study = finished_study(frame, folder, config)
            items = write_figures(study, folder / "figures") + write_tables(
                study, folder / "tables"
            )
            document = report_of(study, items)
            write_manuscript(document, folder / "figures", folder / "manuscript.docx")
            made[kind] = study, Page(render(document, folder / "figures")), folder
        return made[kind]

    return report


@pytest.mark.parametrize("kind", STUDIES)
def test_every_link_leads_somewhere_and_no_code_name_shows(reports, kind):
    _, page, folder = reports(kind)
    assert len(page.ids) == len(set(page.ids))
    assert not [to for to in page.links if to[1:] not in page.ids and not (folder / to).is_file()]
    assert not re.findall(r"\w+_\w+|\bLR\b|\bRF\b|\(s\)|\bnan\b|\ue000|\w=\w|Auc", page.text)
    assert 5 <= len(set(re.findall(r"(?:Table|Figure) \d+\.", page.text))) <= 7
    with Image.open(folder / "figures" / "flow.png") as picture:
        assert (picture.width, round(picture.info["dpi"][0])) == (7.5 * 300, 300)


@pytest.mark.parametrize("kind", STUDIES)
def test_each_tripod_item_has_a_link_or_a_task(reports, kind):
    table = reports(kind)[1].html.partition('id="table-tripod"')[2].partition("</table>")[0]
    rows = re.findall(r'<th scope="row">.*?</th><td>(.*?)</td><td>(.*?)</td>', table)
    assert len(rows) == 27
    assert all("href" in given or (left and not given) for given, left in rows)


@pytest.mark.parametrize("kind", STUDIES)
def test_the_manuscript_has_what_the_page_has(reports, kind):
    _, page, folder = reports(kind)
    word = docx.Document(folder / "manuscript.docx")
    assert len(word.tables) == page.html.count("<table>")
    assert len(word.inline_shapes) == page.html.count("<img")
    headings = [each.text for each in word.paragraphs if each.style.name == "Heading 1"]
    assert headings[:5] == ["Summary", "Introduction", "Methods", "Results", "Discussion"]
    labels = [cell.text for table in word.tables for cell in table.columns[0].cells]
    assert ("<b>&, mean (SD)" in labels) == ("<b>&" in STUDIES[kind][0])


def test_an_edited_manuscript_is_kept_and_an_untouched_one_is_the_same_again(reports, tmp_path):
    study, _, folder = reports("follow-up")
    first, second = tmp_path / "a.docx", tmp_path / "b.docx"
    for path in (first, second):
        write_manuscript(report_of(study, []), folder / "figures", path)
    assert first.read_bytes() == second.read_bytes()
    assert keep_if_edited(first) is None
    word = docx.Document(first)
    word.add_paragraph("My discussion")
    word.save(first)
    assert "a-edited-1.docx" in keep_if_edited(first)
    assert docx.Document(tmp_path / "a-edited-1.docx").paragraphs[-1].text == "My discussion"


def test_the_text_says_what_ran_and_nothing_else(reports):
    plain, audit = reports("yes or no")[1].text, prose_of(reports("audit")[0])
    assert not re.search("(?i)shuffl|bootstrap|ENN|SMOTE|leaky|censor|kappa|each exclusion", plain)
    assert re.search("local linear regression.*Decision curves.*likelihood ratios", plain)
    assert re.search("shuffled.*SMOTE-ENN", audit)
    assert "Decision curves" not in audit  # An SVM gives no risk.


@pytest.mark.parametrize("kind", STUDIES)
def test_the_references_are_the_works_that_are_cited(reports, kind):
    before, _, after = reports(kind)[1].html.partition('id="references"')
    cited = re.findall(r"([A-Z]\w+)(?: et al\.| and [A-Z]\w+)? \(?(\d{4})\)", before)
    listed = re.findall(r"<p>(\w+) .*? (\d{4});", after.partition("</section>")[0])
    assert ("Collins", "2024") in listed
    assert sorted(set(cited)) == listed


@pytest.mark.parametrize("has_gaps", [True, False])
def test_the_methods_speak_of_gaps_only_if_there_are_any(tmp_path, has_gaps):
    frame = FRAME[["Age", "CRP (mg/L)", "Haemoglobin", "Diagnosis"]].dropna()
    frame = frame.assign(Age=frame["Age"].mask(has_gaps & (frame.index % 9 == 0)))
    families = {"baselines": {"classifiers": ["LR"]}, "bedside": None}
    rivals = {"Complete": {"features": "Haemoglobin"}}
    config = study_of(cohort={"file": "t.csv", **OUTCOME}, families=families, compare=rivals)
    prose = prose_of(finished_study(frame, tmp_path, config))
    assert ("nothing to fill" in prose) != has_gaps
    assert ("imputation by chained equations" in prose) == has_gaps
    assert ("For the bedside model, a missing value took" in prose) == has_gaps


def test_a_pipeline_is_described_as_it_ran_and_with_no_import_path(tmp_path):
    scalers = [f"sklearn.preprocessing:{name}" for name in ("StandardScaler", "MinMaxScaler")]
    tree = {"use": "sklearn.tree:DecisionTreeClassifier", "max_depth": 2}
    pipeline = {
        "features": ["Age", "Haemoglobin"],
        "steps": {
            "sc": scalers[0],
            "sel": {"use": "sklearn.feature_selection:SelectKBest", "k": 9},
        },
        "classifier": {"use": "sklearn.ensemble:BaggingClassifier", "estimator": tree}
        | {"n_estimators": 9},
        "search": {"n_estimators": [2, 3], "sel__k": [1, 2], "sc.use": scalers},
        "search_folds": 2,
        "search_sample": 2,
    }
    config = study_of(cohort={"file": "t.csv", **OUTCOME}, pipelines={"Bag": pipeline}, families={})
    prose = prose_of(finished_study(FRAME.dropna(), tmp_path, config))
    assert "(DecisionTreeClassifier from scikit-learn, with max_depth = 2)" in prose
    assert "k of ‘sel’ (1 or 2)" in prose
    assert "‘sc’, which was chosen by the search" in prose
    assert not re.search("sklearn|= 9|__", prose)


def test_bare_numbers_are_not_read_as_quantities(tmp_path):
    frame = graded(150, 0)
    first = frame.select_dtypes(float).columns[0]
    frame["Grade"] = frame["Grade"].map({name: 1 + GRADES.index(name) for name in GRADES})
    cohort = {"file": "t.csv", "outcome": "Grade", "classes": list("1234")}
    config = study_of(cohort=cohort, families={"baselines": {"classifiers": ["LR"]}})
    prose = prose_of(finished_study(frame.rename(columns={first: "4.2"}), tmp_path, config))
    assert re.search(r"predictors: .*‘4\.2’", prose)
    assert f"class 1 ({(frame['Grade'] == 1).sum()} patients)" in prose


def test_table_1_is_pandas_and_scipys(reports):
    table = pd.read_csv(reports("yes or no")[2] / "tables/table_1.csv", index_col=0)
    sides = [FRAME, *(FRAME[FRAME["Diagnosis"] == each] for each in ("positive", "negative"))]
    assert [int(re.findall(r"\d+", name)[-1]) for name in table.columns[:3]] == [200, 60, 140]
    men = [each["Sex"] == "male" for each in sides]
    assert list(table.loc["Sex: male, n (%)"][:3]) == [f"{n.sum()} ({n.mean():.0%})" for n in men]
    crp, line = [each["CRP (mg/L)"].dropna() for each in sides], "CRP (mg/L), median (quartiles)"
    shown = [float(number) for number in re.findall(r"[\d.]+", table.loc[line].iloc[1])]
    assert shown == pytest.approx(crp[1].quantile([0.5, 0.25, 0.75]).tolist(), abs=0.5)
    assert table.loc[line, "missing, n"] == 200 - len(crp[0])
    mann_whitney = stats.mannwhitneyu(*crp[1:], use_continuity=False).pvalue
    welch = stats.ttest_ind(*(each["Haemoglobin"] for each in sides[1:]), equal_var=False).pvalue
    assert table["p"][[line, "Haemoglobin, mean (SD)"]].tolist() == pytest.approx(
        [mann_whitney, welch]
    )


def test_the_thresholds_have_scikit_learns_counts_and_ratios(reports):
    study, _, folder = reports("yes or no")
    table, rows = pd.read_csv(folder / "tables/thresholds.csv"), study.predictions()
    calls = [rows["score"] >= risk for risk in study.performance().design.thresholds]
    for (_, line), called in zip(table.iterrows(), [*calls, rows["predicted"] == 1], strict=True):
        tn, fp, fn, tp = confusion_matrix(rows["outcome"], called).ravel()
        assert line.iloc[1:5].tolist() == [tp, fp, fn, tn]
        ratios = line[["positive likelihood ratio", "negative likelihood ratio"]].tolist()
        assert ratios == pytest.approx(class_likelihood_ratios(rows["outcome"], 1 * called))
        # Simel's interval, which ours widens for the refitting.
        simel = 1.96 * np.sqrt(1 / tp - 1 / (tp + fn) + 1 / fp - 1 / (fp + tn))
        assert simel < np.log(line["positive likelihood ratio high"] / ratios[0]) < 1.5 * simel


def test_the_calibration_curve_finds_a_known_bend():
    rng = np.random.default_rng(0)
    risk = rng.random(6000)
    rows = pd.DataFrame(
        {"row": range(6000), "score": risk, "outcome": rng.random(6000) < risk**1.5}
    )
    curve = calibration_curve(rows)
    assert curve["observed"].tolist() == pytest.approx(list(curve.index**1.5), abs=0.04)
    assert (curve["high"] < curve.index)[0.2:0.7].all()


def test_a_method_has_one_colour_of_its_own(reports):
    study, colours = reports("yes or no")[0], {}
    for picture in (picture for make in MAKERS for picture in make(study)):
        for line in (line for axes in picture.figure.axes for line in axes.lines):
            colours.setdefault(line.get_label(), set()).add(line.get_color())
    found = [colours[name] for name in ("Bedside model", "Age alone", "Random forest")]
    assert list(map(len, found)) == [1, 1, 1]
    assert len(set.union(*found)) == 3


def measured(folder, page, width, script):
    """What a script finds in the page, in a frame of this width."""
    html = re.sub('<meta http-equiv="Content-Security[^>]*>', "", page.html)
    html += f"<script>parent.document.title = JSON.stringify({script})</script>"
    quoted = html.replace("&", "&amp;").replace('"', "&quot;")
    (folder / "frame.html").write_text(f'<title></title><iframe width={width} srcdoc="{quoted}">')
    dom = browser(folder, "--dump-dom", (folder / "frame.html").as_uri()).stdout
    return re.search("<title>(.*?)</title>", dom)[1]


def test_every_verdict_is_on_a_laptops_first_screens(reports):
    _, page, folder = reports("audit")
    script = "document.querySelector('#table-verdicts').getBoundingClientRect().bottom"
    assert 300 < float(measured(folder, page, 1366, script)) < 2 * 650


def test_on_a_phone_a_wide_table_keeps_its_labels_and_says_that_it_scrolls(reports):
    _, page, folder = reports("yes or no")
    script = """(() => {
        const figure = document.querySelector('#table-thresholds');
        const box = figure.querySelector('.scroll');
        box.scrollLeft = 5000;
        const left = part => Math.round(part.getBoundingClientRect().left);
        return [box.scrollLeft > 0, left(figure.querySelector('tbody th')) == left(box),
                figure.querySelector('.hint').offsetHeight > 0,
                document.documentElement.scrollWidth <= 390];
    })()"""
    assert measured(folder, page, 390, script) == "[true,true,true,true]"


def test_a_likelihood_ratio_with_one_false_negative():
    y = np.repeat([1, 0, 0, 1], [23, 4, 154, 1])
    rows = pd.DataFrame({"outcome": y, "score": np.repeat([0.9, 0.1], [27, 155])})
    rows = rows.assign(row=range(182), predicted=0, is_probability=True, repeat=0, fold=0)
    estimates = at_threshold(rows, measure(rows, Design(None)), 0.5).estimates
    mean, _, low, high = estimates["negative likelihood ratio"]
    # Wilson's interval for 1 of 24 is 0.0074 to 0.202, and the specificity is 0.975.
    assert [mean, low, high] == pytest.approx([0.0427, 0.0076, 0.207], rel=0.03)


def test_a_leaky_control_is_named_as_one(reports):
    assert re.search(r"It was [\d.]+ as published \(leaky\)", prose_of(reports("audit")[0]))


def test_rows_are_not_called_patients(tmp_path):
    frame = simulate(120, seed=0).sort_values("Diagnosis").assign(MRN=np.arange(120) // 2)
    config = study_of(cohort={"file": "patients.csv", "patient": "MRN", **OUTCOME})
    study = finished_study(frame, tmp_path, config)
    assert "120 rows from 60 patients, of whom 12 (20%)" in prose_of(study)
    captions = {table.name: table.caption for table in write_tables(study, tmp_path)}
    assert "Rows are counted" in captions["thresholds"]
    assert re.search("(?m)^flow: .*Rows are counted", (tmp_path / "captions.txt").read_text())


def test_table_1_gives_no_small_group_away_by_subtraction(tmp_path):
    frame = simulate(120, seed=0)
    frame.loc[frame.index[frame["Diagnosis"] == "positive"][2:], "Haemoglobin"] = np.nan
    write_tables(finished_study(frame, tmp_path, study_of()), tmp_path)
    line = pd.read_csv(tmp_path / "table_1.csv", index_col=0).loc["Haemoglobin, mean (SD)"]
    assert [cell == "–" for cell in line[:3]] == [True, True, False]


def test_the_archive_refuses_an_edited_manuscript(tmp_path):
    (tmp_path / "s").mkdir()
    docx.Document().save(tmp_path / "s" / "manuscript.docx")
    study = study_of().model_dump(mode="json")
    with pytest.raises(InputError, match="has been edited"):
        write_archive(
            tmp_path / "a.zip",
            {"studies": {"s": study}},
            {"s": {}},
            [study["cohort"]],
            {"python": "3.15"},
        )
