import re
from html.parser import HTMLParser

import pytest
from matplotlib.figure import Figure

from analysis import analyze
from analysis.report.likert import draw_bar, shades


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.html = (folder / "report.html").read_text(encoding="utf-8")
        self.tags, self.attributes, self._texts = [], [], []
        self.feed(self.html[self.html.index("<body>") :])
        self.text = " ".join(" ".join(self._texts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self._texts.append(data)


@pytest.fixture
def report(make_export, out):
    def make(rows, **manifest):
        analyze(make_export(rows, **manifest), out)
        return Page(out)

    return make


def test_the_report_shows_tests_flow_and_descriptives(report, people):
    text = report([*people, {"condition": "plain", "status": "dropped_out"}]).text
    assert "Detailed Shown > Plain, one-sided 5, 5 25 .0040 exact .0052 .0079 +1.00" in text
    assert (text.count("Shown higher"), text.count("] Inconclusive")) == (2, 1)
    assert "Started 5 6 11" in text
    assert "Dropped out 0 1 1" in text
    assert "Mean 60.0% 33.3%" in text
    assert "4 Agree 2 3 5 Strongly agree 3 0" in text
    assert not re.search("simulated|no difference", text, re.IGNORECASE)


def test_the_report_is_self_contained(report, people):
    page = report(people)
    ids = [value for name, value in page.attributes if name == "id"]
    links = [value for name, value in page.attributes if name.endswith(("href", "src"))]
    links += re.findall(r"url\((.*?)\)", page.html)
    assert page.tags.count("svg") == 4
    assert not {"script", "link", "img", "image", "iframe"} & set(page.tags)
    assert set(links) <= {f"#{name}" for name in ids}
    assert len(ids) == len(set(ids))


@pytest.mark.parametrize(
    ("simulated", "warning"),
    [
        (10, "Every analysed participant is simulated (10 of 10)"),
        (3, "Real and simulated participants are mixed: 3 simulated and 7 real"),
    ],
)
def test_simulated_data_is_announced_first(make_export, people, out, simulated, warning):
    rows = [person | {"simulated": int(n < simulated)} for n, person in enumerate(people)]
    results = analyze(make_export(rows), out, measures=["useful"])
    assert Page(out).text.startswith(f"Simulated data {warning}")
    assert results.summary().startswith(f"SIMULATED DATA. {warning}")


def test_simulated_participants_who_only_appear_in_the_flow_are_announced(report):
    page = report([{"condition": "plain", "status": "dropped_out", "simulated": 1}])
    assert page.text.startswith("Simulated data Simulated participants in the data: 1 of 1.")


def test_users_text_stays_text(tmp_path, out):
    group, measure = "<script>x</script>", r"<b>$\frac$ 量</b>"
    path = tmp_path / "table.csv"
    path.write_text(f"arm,{measure}\n{group},1\n{group},2\n$\\oops$,3\n", encoding="utf-8")
    analyze(path, out, group="arm", measures=[measure])
    page = Page(out)
    assert not {"script", "b"} & set(page.tags)
    assert measure in page.text
    assert re.findall(r"<text[^>]*>([^<\d]+)</text>", page.html) == [
        r"$\oops$",
        "&lt;script&gt;x&lt;/script&gt;",
    ]


def test_an_export_without_participants_says_so(report):
    page = report([])
    assert "No participant has completed the study" in page.text
    assert "Started 0 0 0" in page.text
    assert "svg" not in page.tags


def test_an_empty_condition_is_shown_as_empty(report, people):
    text = report(people[:5]).text
    assert (text.count("Not testable"), text.count("no answers")) == (3, 4)


def test_a_single_condition_is_described_without_tests(report, people):
    page = report(people[:5], hypotheses=[], conditions=["shown"])
    assert "No test was run" in page.text
    assert "Mean 60.0% SD" in page.text


def test_three_conditions_each_get_a_column(report, people):
    rows = [*people, people[0] | {"condition": "third"}]
    text = report(rows, conditions=["shown", "plain", "third"]).text
    assert "Mean 60.0% 33.3% 33.3% SD 27.9% 23.6% -" in text


def test_the_verdict_names_the_direction(make_export, people, out):
    results = analyze(make_export(people), out, measures=["detailed"], compare=("plain", "shown"))
    assert "Plain lower" in Page(out).text
    assert results.summary().splitlines() == [
        "Analysed 10 of 10 participants: plain 5, shown 5.",
        "",
        "Exploratory (one test, so no correction)",
        "  plain vs shown",
        "  measure     n  U      p  p Holm      r  result",
        "  detailed  5/5  0  .0079   .0079  -1.00  plain lower",
    ]


@pytest.mark.parametrize(
    ("counts", "edges"),
    [
        ([1, 2, 2, 4, 1], [-0.4, -0.3, -0.1, 0.1, 0.5]),
        ([1, 2, 3, 4], [-0.3, -0.2, 0, 0.3]),
        ([3, 1], [-0.75, 0]),
    ],
)
def test_a_likert_bar_is_centred_on_the_middle_of_its_scale(counts, edges):
    axes = Figure().add_subplot()
    points = range(1, len(counts) + 1)
    draw_bar(axes, 0, counts, points)
    assert [bar.get_x() for bar in axes.patches] == pytest.approx(edges)
    assert [label.get_text() for label in axes.texts] == [str(point) for point in points]


@pytest.mark.parametrize("n_points", range(2, 12))
def test_every_point_of_a_scale_has_its_own_colour(n_points):
    assert len({shade.colour for shade in shades(n_points)}) == n_points
