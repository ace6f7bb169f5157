"""`knn predict --explain` and `knn info`."""

from pathlib import Path

import pytest

from tests.support.paths import ROOT

# Row 2 has no label, and editing removes row 5. The masses span 10, so scaling divides by 10.
PETS = """name,mass,coat,kind
Tom,0,long,cat
Stray,1,long,
Kit,2,long,cat
Tib,3,long,cat
Odd,1.5,long,dog
Rex,8,short,dog
Max,9,short,dog
Bo,10,short,dog
"""
QUERIES = "name,coat,mass\nNew,long,2.25\n"


@pytest.mark.parametrize("source", ["model", "a.csv -k 2 --reduce edit"])
def test_explanation_gives_file_rows_and_ids_after_skipped_and_removed_rows(run_knn, source):
    assert (
        "holds the rows' ids (name)" in run_knn("fit a.csv -k 2 --reduce edit -o model", a=PETS).err
    )
    assert run_knn(f"predict {source} q.csv --explain", q=QUERIES).out.splitlines() == [
        "k = 2; euclidean distance on features scaled by minmax",
        "",
        "query 1, name New",
        "prediction: cat",
        "row  name  label  distance  weight",
        "  3   Kit  cat       0.025     50%",
        "  4   Tib  cat       0.075     50%",
        "votes: cat 100%",
        "share of distance: mass 100%, coat 0%",
    ]


def test_one_hot_column_has_one_share_of_the_distance(run_knn):
    rows = "size,color,kind\n0,red,a\n1,red,a\n1,blue,b\n"
    result = run_knn("predict a.csv q.csv -k 3 --metric manhattan --explain", a=rows, q="0,blue\n")
    assert result.out.endswith("share of distance: color 66.7%, size 33.3%\n")  # 2 + 2, and 1 + 1


def test_model_holds_only_the_ids_of_its_rows_and_the_columns_that_were_named(run_knn):
    run_knn("fit a.csv -k 1 --reduce edit -o model", a=PETS)
    content = Path("model").read_bytes()
    assert b"Kit" in content and b"Odd" not in content and b"Stray" not in content
    run_knn("fit a.csv -k 1 --drop name -o model")
    assert b"Kit" not in Path("model").read_bytes()
    assert "knn fit --show" in run_knn("predict model q.csv --explain --show name", q=QUERIES).err
    run_knn("fit a.csv -k 1 --drop name --show name -o model")
    assert "Kit" in run_knn("predict model q.csv --explain --show name").out


def test_row_numbers_and_ids_survive_saving_again(run_knn, knn):
    run_knn("fit a.csv -k 2 --reduce edit -o model", a=PETS)
    knn.save(knn.load("model"), "copy")
    assert Path("copy").read_bytes() == Path("model").read_bytes()


def test_models_without_a_table_of_rows_are_explained(run_knn, knn):
    knn.save(knn.KNeighborsRegressor(1).fit([[0], [9]], [5, 7]), "model")
    result = run_knn("predict model q.csv --explain", q="8\n")
    assert result.out.splitlines()[5].split() == ["2", "7", "1", "100%"] and not result.err
    path = ROOT / "tests" / "io" / "fixtures" / "version-1-x-as-latitude.knn"
    result = run_knn("predict", path, "q.csv", "--explain", q="Y,X\n50,11\n")
    assert result.out.splitlines()[5].split() == ["1", "north", "111.2", "100%"]  # 1° in kilometers
    assert "counted within the model" in result.err


def test_explanation_is_short_and_escaped_for_thousands_of_tied_rows(run_knn):
    rows = "id,x,y\n" + "".join(f"\x1b[{n}m,1,{'ab'[n % 2]}\n" for n in range(5000))
    out = run_knn("predict a.csv q.csv -k 3 --explain", a=rows, q="id,x\n\x1b[2J,1\n").out
    assert len(out.splitlines()) < 25 and "4,985 more" in out and "\x1b" not in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--explain -o out.csv", "plain text"),
        ("--explain --proba", "--proba cannot be used"),
        ("--show mass", "without --explain"),
        ("--explain --show age", "--show age is not a column"),
        ("--explain -o link", "would overwrite"),
    ],
)
def test_explain_refuses_conflicting_options(run_knn, options, message):
    Path("link").hardlink_to("pets.csv")
    result = run_knn(f"predict pets.csv queries.csv {options}")
    assert result.status and message in result.err and not result.out


def test_info_lists_parameters_columns_and_classes(run_knn):
    run_knn("fit a.csv -k 3 --weights distance -o model", a=PETS)
    lines = [" ".join(line.split()) for line in run_knn("info model").out.splitlines()]
    assert lines[0] == "KNeighborsClassifier, fitted on 7 rows"
    assert {"label: kind", "ids: name", "n_neighbors 3", "weights distance"} <= set(lines)
    assert {"mass number; 3 if missing", "coat categories: long, short"} <= set(lines)
    assert lines[-2:] == ["cat 3 rows", "dog 4 rows"]


@pytest.mark.parametrize("kind", ["MinMaxScaler", "NearestNeighbors", "KNeighborsRegressor"])
def test_info_describes_models_fitted_in_python(run_knn, knn, kind):
    knn.save(getattr(knn, kind)().fit([[0, 1], [2, 3]], [1, 2]), "model")
    out = run_knn("info model").out
    assert out.startswith(kind) and "Features (2)" in out and "Classes" not in out


def test_version_is_the_packages(run_knn, knn):
    assert run_knn("--version") == (0, f"knn {knn.__version__}\n", "")


@pytest.mark.parametrize("line", ["--quiet evaluate pets.csv", "evaluate pets.csv --quiet"])
def test_quiet_omits_notices_but_not_errors(run_knn, line):
    noisy = run_knn("evaluate pets.csv")
    assert noisy.err and run_knn(line) == (0, noisy.out, "")
    assert "-k 99" in run_knn(line, "-k", 99).err
