import re
import zipfile

import pytest

from analysis import AnalysisError, analyze
from analysis.readers.delimited import MAX_FILE_BYTES

pytestmark = pytest.mark.usefixtures("no_report")

TABLE = "arm,score\na,4.5\na,3.25\na,\nb,1\nb,3.5\n"


@pytest.fixture
def run(tmp_path, out):
    def analyse(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return analyze(path, out, **{"group": "arm", "measures": ["score"]} | options)

    return analyse


SAVED_AS = {
    "plain": TABLE,
    "byte-order mark": TABLE.encode("utf-8-sig"),
    "UTF-16 with tabs": TABLE.replace(",", "\t").encode("utf-16"),
    "Windows line ends": TABLE.replace("\n", "\r\n"),
    "old Mac line ends": TABLE.replace("\n", "\r"),
    "semicolons": TABLE.replace(",", ";"),
    "decimal commas": TABLE.replace(",", ";").replace(".", ","),
    "decimal commas with tabs": TABLE.replace(",", "\t").replace(".", ","),
    "stray spaces": TABLE.replace(",", " , ").replace("\n", "\xa0\n"),
    "blank rows": "\n" + TABLE.replace("\n", "\n,\n\n"),
    "title row": "Pilot study,\n\n" + TABLE,
    "trailing separators": TABLE.replace("\n", ",,\n"),
    "upper-case header": TABLE.replace("arm,score", "ARM,Score"),
    "other row order": "arm,score\nb,3.5\na,\nb,1\na,3.25\na,4.5",
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_the_way_a_table_was_saved_does_not_change_the_result(run, content):
    results = run(content)
    (test,) = results.tests
    assert (test.groups, test.n, test.missing, test.u) == (("a", "b"), (2, 2), (1, 0), 3)
    assert [group.mean for group in results.descriptives] == [3.875, 2.25]
    assert (test.alternative, test.planned) == ("two-sided", False)


REFUSED = [
    ("arm,score\na,1\n\nb,n/a\n", "row 4, column 'score': 'n/a' is not a number"),
    ("arm,score\na,1\nb,NaN\n", "'NaN' is not a number"),
    ("arm,score\na,1\nb,1_0\n", "'1_0' is not a number"),
    ("arm,score\na,1\nb,1e999\n", "too large"),
    ('arm,score\na,"1,2"\nb,3\n', "two ticked choices"),
    ('arm,score\na,"1,234"\nb,900\n', "thousands separator"),
    ("arm;score\na;1.234\nb;900\n", "thousands separator"),
    ("arm;score\na;1,5\nb;2.5\n", "'1,5' has a comma, but row 3 has a point"),
    ("arm,score\na,1,5\nb,2\n", "row 2 has 3 cell(s) but the header names 2"),
    ("arm,age,score\na,1\nb,30,2\n", "row 2 has 2 cell(s) but the header names 3"),
    ('arm,score,note\na,1,\nb,2,"oops\nb,3,\n', "row 3 cannot be read"),
    ("arm,score,score\na,1,2\nb,3,4\n", "2 columns called 'score'"),
    ("arm,scores\na,1\nb,2\n", "no column 'score' in table.csv. Did you mean 'scores'?"),
    ("arm,y\na,1\nb,2\n", "Choose from 'arm', 'y'"),
    ("arm,score\na,1\nA,2\nb,3\n", "row 3, column 'arm': 'A' differs from 'a' only in"),
    ("arm,score\na,1\nb,2\nc,3\n", "3 groups: 'a', 'b', 'c'. Choose two with --compare"),
    ("arm,score\na,1\n", "only the group 'a'"),
    ("arm,score\n", "no group to analyse"),
    ("participant,arm,score\n7,a,1\n7,a,2\n8,b,3\n", "'7' has more than one row"),
    ("arm,score,simulated\na,1,maybe\nb,2,0\n", "'maybe' is neither true nor false"),
    ("", "holds no table"),
    ("arm,score\né,1\nb,2\n".encode("cp1252"), "not UTF-8 or UTF-16"),
    (TABLE.encode("utf-16-le"), "not UTF-8 or UTF-16"),
]


@pytest.mark.parametrize(("content", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_doubtful_table_is_refused_with_its_cause(run, out, content, message):
    with pytest.raises(AnalysisError, match=re.escape(message)):
        run(content)
    assert not out.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": None}, "--group COLUMN --measure COLUMN. Its columns are 'arm', 'score'"),
        ({"measures": ()}, "--group COLUMN --measure COLUMN"),
        ({"measures": ["arm"]}, "both the group and a measure"),
        ({"compare": ("a", "bb")}, "no group 'bb' in column 'arm'. Did you mean 'b'?"),
        ({"compare": ("a", "a")}, "compared with itself"),
        ({"compare": ("a",)}, "exactly two group names"),
        ({"alternative": "greater"}, "Name that group first in --compare"),
    ],
)
def test_unusable_options_are_refused(run, options, message):
    with pytest.raises(AnalysisError, match=re.escape(message)):
        run(TABLE, **options)


def test_groups_called_none_and_na_are_groups(run):
    (test,) = run("arm,score\nNone,1\nNone,2\nNA,3\n", compare=("None", "NA")).tests
    assert (test.n, test.u) == ((2, 1), 0)


def test_rows_outside_the_comparison_are_accounted_for(run):
    results = run(TABLE + "c,words\n,2\n", compare=("a", "b"))
    assert (results.participants.total, results.participants.analysed) == (7, 5)
    assert results.notices == [
        "Rows left out because 'arm' is blank: 1.",
        "Rows left out because they belong to other groups ('c'): 1.",
    ]


def test_reading_decimal_commas_is_reported(run):
    assert run(SAVED_AS["decimal commas"]).notices == [
        "Commas were read as decimal marks in 'score'."
    ]


def test_the_same_id_in_both_groups_is_reported(run):
    (notice,) = run("participant,arm,score\n1,a,1\n2,a,2\n1,b,3\n").notices
    assert notice.startswith("Participant IDs that occur in both groups: 1.")


def test_a_simulated_column_raises_the_warning(run):
    results = run("arm,score,Simulated\na,1,TRUE\na,2,FALSE\nb,3,\n")
    assert "1 simulated and 2 real" in results.simulation_warning


def test_a_measure_has_the_same_p_alone_and_in_a_batch(run):
    table = "arm,score,tied\n" + "".join(f"{'ab'[n > 3]},{n},{n % 2}\n" for n in range(9))
    alone, batch = run(table).tests[0], run(table, measures=["score", "tied", "score"]).tests[0]
    assert alone.p == batch.p == alone.p_adjusted == 2 / 126
    assert batch.p_adjusted == 4 / 126


def test_a_p_equal_to_alpha_is_significant(run):
    table = "arm,score\na,4\na,5\na,5\nb,1\nb,2\nb,2\n"
    (test,) = run(table, compare=("a", "b"), alternative="greater").tests
    assert (test.p_adjusted, test.significant) == (0.05, True)


def test_a_missing_file_is_named(tmp_path, out):
    with pytest.raises(AnalysisError, match=r"Cannot read .*absent\.csv: No such file"):
        analyze(tmp_path / "absent.csv", out)


def test_a_file_past_the_size_limit_is_refused(tmp_path, out):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(AnalysisError, match="limit of 50 MB"):
        analyze(tmp_path / "huge.csv", out)


def test_a_workbook_is_refused_with_the_way_to_convert_it(tmp_path, out):
    with zipfile.ZipFile(tmp_path / "data.xlsx", "w") as workbook:
        workbook.writestr("[Content_Types].xml", "")
    with pytest.raises(AnalysisError, match=r"is a workbook.*CSV UTF-8"):
        analyze(tmp_path / "data.xlsx", out)
