"""An error prints one line, exits with a nonzero status and modifies no file."""

import errno
import os
import sys
from pathlib import Path

import pytest

FILES = {
    "typo": "mass,height\n1,2\n3,4x\n",
    "constant": "x,y,kind\n1,5,a\n2,5,b\n4,5,a\n3,5,b\n",
    "one": "1,2,a\n",
    "wide": "1,2,3,4,5\n",
    "alternating": "1,a\n2,b\n",
}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required: COMMAND"),
        ("guess", "invalid choice"),
        ("evaluate", "required: DATA"),
        ("evaluate nothing.csv", "nothing.csv: No such file"),
        ("evaluate pets.csv -k 0", "-k: expected an integer >= 1 or auto"),
        ("evaluate pets.csv -k 9", "-k 9 is more than the 4 rows"),
        ("evaluate pets.csv --cv 7", "7 folds are too many for 6 rows"),
        ("evaluate one.csv", "too many for 1 row"),
        ("evaluate pets.csv --cv 2 --test pets.csv", "--cv cannot be used with --test"),
        ("evaluate pets.csv --test queries.csv", "queries.csv: the table has no column named kind"),
        ("evaluate pets.csv --label color", "--label color is not a column"),
        ("evaluate pets.csv --drop kind,mass", "no column is left"),
        ("evaluate pets.csv --metric cosine -p 3", "-p cannot be used"),
        ("evaluate pets.csv --metric haversine --scale minmax", "--scale cannot be used"),
        ("evaluate pets.csv --metric haversine --drop 1", "only latitude and longitude"),
        ("neighbors typo.csv wide.csv", "line 3, column 2 (height): '4x' is not a number"),
        ("neighbors blobs.csv blobs.csv --drop 1 --drop 3 --metric haversine", "latitude"),
        ("evaluate pets.csv --regress --reduce edit", "--reduce cannot be used with --regress"),
        ("evaluate pets.csv --class-weight cow=2", "the classes are cat, dog"),
        ("evaluate pets.csv --class-weight heavy", "--class-weight is balanced, or"),
        ("fit constant.csv --metric mahalanobis -o out", "y is constant"),
        ("fit alternating.csv --reduce edit -o out", "leaves no rows"),
        ("fit pets.csv", "required: -o"),
        ("fit pets.csv -o .", "not a directory"),
        ("fit pets.csv -o nowhere/model", "its directory does not exist"),
        ("fit pets.csv -o ./pets.csv", "would overwrite the input pets.csv"),
        ("fit pets.csv -k 1 -o typo/../pets.csv", "its directory does not exist"),
        ("fit pets.csv -k 1 -o pets.csv/.", "its directory does not exist"),
        ("fit pets.csv -k 1 -o pets.csv/", "not a directory"),
        ("predict pets.csv queries.csv -o out/../queries.csv", "its directory does not exist"),
        ("fit model -o out", "is a model, but a table is expected"),
        ("predict pets.csv queries.csv -o queries.csv", "would overwrite"),
        ("predict model queries.csv -o model", "would overwrite"),
        ("predict pets.csv typo.csv", "typo.csv: line 3, column 2 (height): '4x'"),
        ("predict pets.csv typo.csv -o out", "typo.csv: line 3"),
        ("predict pets.csv wide.csv", "the table has 5 columns, but needs 2 or 3"),
        ("predict pets.csv blobs.csv", "no column named mass, height"),
        ("predict pets.csv queries.csv -o out.xlsx", "would not be a workbook"),
        ("predict pets.csv queries.csv -o out.json.gz", "would not be in JSON format"),
        ("neighbors pets.csv pets.csv -o out.PNG", "would not be an image"),
        ("predict model queries.csv --features mass", "--features cannot be used with a model"),
        ("predict model queries.csv --distance-ties first", "cannot be used with a model"),
        ("predict - -", "only one of the two"),
        ("predict model queries.csv -k 3", "-k cannot be used with a model"),
        ("predict truncated queries.csv", "truncated or damaged"),
        ("predict pets.csv queries.csv --regress --proba", "--proba"),
        ("neighbors pets.csv queries.csv", "needs --label or --drop"),
        ("neighbors pets.csv pets.csv -k auto", "-k needs a number"),
        ("neighbors pets.csv pets.csv --radius -1", "expected a number >= 0"),
        ("plot regions pets.csv -o out.png", ".svg"),
        ("plot regions pets.csv --columns mass,kind -o out", "column 3 is not one"),
        ("plot regions pets.csv --columns mass -o out", "two different columns"),
        ("plot regions alternating.csv -o out", "needs two numeric features"),
        ("plot tree pets.csv --query 1 -o out", "--query needs two numbers"),
        ("plot k one.csv -o out", "more than the 0 rows"),
        ("demo dating", "give the path"),
        ("demo handwriting pets.csv", "neither a directory nor a complete zip"),
        ("demo handwriting .", "trainingDigits and testDigits"),
        ("demo digits -o out", "a demo that has a picture"),
    ],
)
def test_error_prints_one_line_and_modifies_no_file(run_knn, working_directory, line, message):
    assert run_knn("fit pets.csv -k 1 -o model", **FILES).status == 0
    Path("truncated").write_bytes(Path("model").read_bytes()[:9])
    Path("out").write_text("original")
    before = {path: path.read_bytes() for path in working_directory.iterdir()}
    status, out, err = run_knn(line)
    assert status in (1, 2) and out == ""
    assert err.startswith("knn: ") and err.count("\n") == 1 and message in err
    assert {path: path.read_bytes() for path in working_directory.iterdir()} == before


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_link_to_an_input_is_not_overwritten(run_knn, link):
    link("pets.csv", "other")
    assert "would overwrite" in run_knn("fit pets.csv -o other").err


@pytest.mark.parametrize("target", ["typo/../pets.csv", "pets.csv/.", "link"])
def test_dangling_link_does_not_overwrite_an_input(run_knn, target):
    original = Path("pets.csv").read_bytes()
    os.symlink(target, "link")
    assert run_knn("fit pets.csv -o link").status == 1
    assert Path("pets.csv").read_bytes() == original


def test_save_rejects_a_path_through_a_missing_directory(knn, working_directory):
    with pytest.raises(FileNotFoundError):
        knn.save(knn.NearestNeighbors(1).fit([[0]]), "typo/../pets.csv")
    assert Path("pets.csv").read_text().startswith("mass,")


def test_einval_from_a_closed_windows_pipe_exits_silently(run_knn, monkeypatch):
    def raise_einval(_):
        raise OSError(errno.EINVAL, "Invalid argument")

    with monkeypatch.context() as patch:
        patch.setattr(sys.stdout, "write", raise_einval)
        status, _, err = run_knn("predict pets.csv queries.csv -k 1")
    assert status == 141 and "Invalid argument" not in err


def test_each_problem_of_a_file_gets_one_line(run_knn):
    result = run_knn("evaluate a.csv", a='"x\n  y",z,kind\n1,2,a\n3,4,b\n5x,6y,a\n')
    assert [line[:20] for line in result.err.splitlines()] == [
        "knn: a.csv: 2 proble",
        "  line 5, column 1 (",
        "  line 5, column 2 (",
    ]


def test_evaluate_escapes_control_characters(run_knn):
    result = run_knn("evaluate a.csv", a="x\x1b[2J,y\n1,\x1b[31ma\n2,b\n3,b\n")
    assert "\x1b" not in result.out + result.err
    assert r"\x1b[31ma" in result.out and r"x\x1b[2J" in result.err
