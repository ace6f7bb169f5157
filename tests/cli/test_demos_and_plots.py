"""`knn demo` and `knn plot`."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

import accel
from reference._cli import run_command
from tests.support.pictures import list_texts


def read_texts(path):
    return list_texts(ElementTree.parse(path))


def test_worked_examples_give_their_known_results(capsys):
    assert run_command(accel, ["demo"]) == 0
    out = capsys.readouterr().out
    for expected in (
        *("at 18.87", "at 19.24", "at 20.52", "The vote says romance"),
        "The vote says B",
        "k = 3: triangle\n  k = 5: square",
        "KDTree: row 82, at 1.274386503897463",
        *("19  prune", "measured 7 of 100 points, pruned 93"),
        "......######",
        *("reference  accuracy 95.96%", "accel      accuracy 95.96%", "answers are identical"),
    ):
        assert expected in out


def test_digits_demo_reports_a_difference(monkeypatch, capsys):
    monkeypatch.setattr(accel.KNeighborsClassifier, "predict", lambda _, X: ["0"] * len(X))
    assert run_command(accel, ["demo", "digits"]) == 1
    assert "different answers" in capsys.readouterr().err


def test_book_examples_give_their_published_errors(data, capsys):
    assert run_command(accel, ["demo", "dating", str(data / "book" / "datingTestSet2.txt")]) == 0
    assert run_command(accel, ["demo", "handwriting", str(data / "book" / "digits.zip")]) == 0
    out = capsys.readouterr().out
    assert "book: 32 errors in 500 (6.4%)" in out and "alone: 34 errors" in out
    assert "12 errors in 946 (1.27%)" in out


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("films", {"3 votes for romance (100%)", "1: row 1, at 18.87"}),
        ("seven-points", {"2 votes for B (66.7%)", "1 vote for A (33.3%)"}),
        ("k-matters", {"k = 3 predicts triangle", "k = 5 predicts square"}),
        ("nearest-point", {"row 82, at 1.274", "pruned"}),
        ("two-gaussians", {"Decision regions, k = 11"}),
    ],
)
def test_demo_writes_a_picture_of_its_result(working_directory, name, expected):
    assert run_command(accel, ["demo", name, "-o", "a.svg"]) == 0
    assert expected <= set(read_texts("a.svg"))


def test_regions_are_drawn_on_the_chosen_columns(run_knn):
    assert run_knn("plot regions pets.csv --columns height,1 -k 3 -o a.svg").status == 0
    texts = read_texts("a.svg")
    assert texts[0] == "Decision regions, k = 3"
    assert texts.index("height") < texts.index("mass") < texts.index("cat") < texts.index("dog")


def test_tree_marks_rows_counted_from_1_at_unscaled_distances(run_knn):
    assert run_knn("plot tree a.csv --query -3,-4 -k 2 -o a.svg", a="3,4\n0,0\n50,9\n").status == 0
    texts = read_texts("a.svg")
    assert "query (-3, -4)" in texts and texts[-2:] == ["row 2, at 5", "row 1, at 10"]


def test_vote_at_a_query_is_the_one_that_predict_gives(run_knn):
    assert run_knn("plot regions pets.csv -k 3 --query 8,110 -o a.svg").status == 0
    header, _, row = run_knn("predict pets.csv queries.csv -k 3 --proba").rows
    texts = read_texts("a.svg")
    assert (row[3], float(row[-1])) == ("dog", pytest.approx(2 / 3)), header
    assert {"k = 3 predicts dog", "2 votes for dog (66.7%)", "1: row 4, at 0.1346"} <= set(texts)


@pytest.mark.parametrize("kind", ["regions", "tree"])
def test_haversine_query_is_in_the_column_order_and_distances_are_kilometers(run_knn, kind):
    line = f"plot {kind} a.csv --label y --metric haversine -k 1 -o a.svg --query"
    assert run_knn(line, "100,1", a="lon,lat,y\n100,0,a\n0,1,b\n9,9,a\n5,5,b\n").status == 0
    assert {"k = 1: radius 111.2", "Distances are in kilometers."} <= set(read_texts("a.svg"))
    assert "not a latitude" in run_knn(line, "1,100").err


def test_plot_of_k_marks_the_k_that_fit_chooses(run_knn, knn):
    assert (
        run_knn("plot k blobs.csv -o a.svg").status == run_knn("fit blobs.csv -o model").status == 0
    )
    assert read_texts("a.svg")[-1].startswith(f"best: k = {knn.load('model').n_neighbors},")


@pytest.mark.parametrize("kind", ["regions", "tree"])
@pytest.mark.parametrize("metric", ["haversine", "cosine", "mahalanobis"])
def test_every_metric_can_be_drawn_in_the_files_own_units(working_directory, kind, metric):
    Path("a.csv").write_text("lon,lat,y\n-170,-90,a\n170,90,b\n10,-30,a\n-10,40,b\n")
    query = ["--query", "5,5"] * (kind == "tree")
    assert (
        run_command(
            accel,
            [*f"plot {kind} a.csv --metric {metric} -o a.svg".split(), "--label", "y", *query],
        )
        == 0
    )
    assert {"lon", "lat", "100", "-50"} <= set(read_texts("a.svg"))
