"""`knn evaluate`, and the training options that it shares with the other commands."""

import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import compose, impute, metrics, model_selection, neighbors, pipeline, preprocessing

from reference.cross_validation import make_folds


def test_test_file_gives_accuracy_confusion_and_recall(run_knn):
    test = "kind,mass,height\ncat,1,100\ncat,9,200\ndog,8,200\n,5,5\nbird,1,100\n"
    result = run_knn("evaluate pets.csv --test test.csv -k 1 --json", test=test)
    assert result.json == {
        "rows": 6,
        "label": "kind",
        "features": ["mass", "height"],
        "tested": 4,
        "folds": None,
        "k": 1,
        "errors": 2,
        "accuracy": 0.5,
        "balanced_accuracy": 0.5,
        "baseline": 0.5,
        "precision": {"bird": None, "cat": 0.5, "dog": 0.5},
        "duplicates": 3,
        "score_without_duplicates": 1,
        "classes": ["bird", "cat", "dog"],
        "recall": {"bird": 0, "cat": 0.5, "dog": 1},
        "confusion": {"bird": {"cat": 1}, "cat": {"cat": 1, "dog": 1}, "dog": {"dog": 1}},
    }
    assert "1 row without a label" in result.err and "always missed: bird" in result.err
    assert run_knn("evaluate pets.csv --test test.csv -k 1").out.splitlines()[1:] == [
        "Accuracy: 50.00% (2 errors)",
        "Balanced accuracy: 50.00%",
        "Baseline (always the majority class): 50.00%",
        "Accuracy without the 3 rows that have a copy in training: 100.00%",
        "",
        "Confusion matrix (true classes down, predicted across):",
        "class  bird  cat  dog  rows   recall  precision",
        "bird      0    1    0     1    0.00%          -",
        "cat       0    1    1     2   50.00%     50.00%",
        "dog       0    0    1     1  100.00%     50.00%",
    ]


def test_regression_gives_r2_and_mean_errors(run_knn):
    line = "evaluate a.csv --test b.csv --regress -k 1"
    results = run_knn(line, "--json", a="0,1\n10,3.5\n", b="1,0\n9,4\n").json
    assert (results["label"], results["features"]) == (2, [1])
    assert results["r2"] == pytest.approx(1 - 1.25 / 8)
    assert results["mean_absolute_error"] == 0.75
    assert results["root_mean_squared_error"] == pytest.approx(math.sqrt(0.625))
    assert "R²: 0.8438" in run_knn(line).out


@pytest.mark.parametrize("needs_encoding", [False, True])
def test_folds_fit_scaling_medians_and_categories_on_training_rows_only(run_knn, needs_encoding):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.standard_cauchy((60, 3)), columns=["a", "b", "y"])
    steps = [("numbers", impute.SimpleImputer(strategy="median"), ["a", "b"])]
    if needs_encoding:
        frame.loc[::7, "a"] = math.nan
        frame["c"] = ["rare", *rng.choice(["p", "q"], 59)]
        steps += [("text", preprocessing.OneHotEncoder(handle_unknown="ignore"), ["c"])]
    model = pipeline.make_pipeline(
        compose.ColumnTransformer(steps),
        preprocessing.MinMaxScaler(),
        neighbors.KNeighborsRegressor(3, weights="distance", algorithm="kd_tree"),
    )
    cv = list(make_folds([0] * 60, 5, seed=0))
    y_pred = model_selection.cross_val_predict(model, frame, frame.y, cv=cv)
    line = "evaluate a.csv --regress --label y -k 3 --weights distance --json"
    results = run_knn(line, a=frame.to_csv(index=False)).json
    assert (results["tested"], results["folds"]) == (60, 5)
    assert results["mean_absolute_error"] == pytest.approx(np.abs(y_pred - frame.y).mean())


def test_each_fold_chooses_k_from_its_own_training_rows(run_knn, knn):
    table = knn.read_table("blobs.csv")
    model = knn.KNeighborsClassifier(scale="minmax")
    expected = [
        knn.choose_k(model, [table.X[i] for i in train], [table.y[i] for i in train]).best_k
        for train, _ in make_folds(table.y, 3, seed=4)
    ]
    assert len(set(expected)) > 1
    assert run_knn("evaluate blobs.csv --cv 3 --seed 4 --json").json["k"] == expected


@pytest.mark.parametrize(
    ("options", "parameters"),
    [
        ("", {"scale": "minmax"}),
        ("--scale none --metric manhattan --jobs -1", {"p": 1}),
        ("--scale standard -p 3 --jobs 2", {"scale": "standard", "p": 3}),
        ("--metric cosine", {"metric": "cosine"}),
        (
            "--metric mahalanobis --weights distance",
            {"metric": "mahalanobis", "weights": "distance"},
        ),
        ("--class-weight a=3,b=0.5", {"scale": "minmax", "class_weight": {"a": 3, "b": 0.5}}),
        ("--class-weight balanced", {"scale": "minmax", "class_weight": "balanced"}),
    ],
)
def test_options_become_the_estimators_parameters(run_knn, knn, options, parameters):
    assert run_knn(f"fit blobs.csv -k 4 -o model {options}").status == 0
    table, loaded = knn.read_table("blobs.csv"), knn.load("model")
    expected = knn.KNeighborsClassifier(4, **parameters).fit(table.X, table.y)
    assert loaded.kneighbors(table.X) == expected.kneighbors(table.X)
    assert loaded.predict_proba(table.X) == expected.predict_proba(table.X)
    assert loaded.class_weight == expected.class_weight


def test_mahalanobis_encodes_one_category_fewer(run_knn, knn):
    rows = "".join(f"{n * n % 7},{'pqr'[n % 3]},{'ab'[n % 2]}\n" for n in range(20))
    assert run_knn("fit a.csv --metric mahalanobis -o model", a=rows).status == 0
    assert knn.load("model").n_features_in_ == 3


def test_editing_reports_a_class_that_it_erases(run_knn):
    rows = Path("pets.csv").read_text() + "2,200,newt\n"
    result = run_knn("predict a.csv a.csv --reduce edit -k 1 --scale none --drop height", a=rows)
    assert "edit kept 6 of 7" in result.err and "erased 1 class: newt" in result.err
    assert result.rows[-1] == ["2", "200", "newt", "cat"]


@pytest.mark.parametrize("metric", ["euclidean", "chebyshev", "mahalanobis", "cosine"])
def test_condensing_implies_k_1_and_classifies_every_training_row_correctly(run_knn, knn, metric):
    options = f"blobs.csv --reduce condense --metric {metric} --scale minmax"
    assert run_knn(f"fit {options} -o model").status == 0
    model = knn.load("model")
    assert model.n_neighbors == 1 and model.n_samples_fit_ < 60
    assert all(row[2] == row[3] for row in run_knn("predict model blobs.csv").rows[1:])
    assert run_knn(f"evaluate {options} -k 3 --json").json["k"] == 3


def test_bitmap_directories_work_as_training_test_and_query_data(run_knn, working_directory):
    for name, text in {"a/1_0": "01\n01", "a/0_0": "11\n11", "b/1_5": "00\n01"}.items():
        (path := working_directory / f"{name}.txt").parent.mkdir(exist_ok=True)
        path.write_text(text)
    assert run_knn("evaluate a --test b --json").json["accuracy"] == 1
    assert run_knn("fit a -o model").status == 0
    assert run_knn("predict model b").rows == [["file", "prediction"], ["1_5.txt", "1"]]
    assert run_knn("predict model a/0_0.txt").rows[1] == ["0_0.txt", "0"]
    assert "overwrite" in run_knn("fit a -o a/0_0.txt").err


@pytest.mark.parametrize(
    ("label", "width"),
    [
        ("a\u00a0b", 3),
        ("a\u200cb", 2),
        ("犬\u3000猫", 6),
        ("e\u0301", 1),
        ("👩\u200d🔬", 2),
        ("❤\ufe0f", 2),
        ("🇳🇿", 2),
    ],
)
def test_confusion_matrix_shows_labels_as_written_and_aligned(run_knn, label, width):
    def evaluate_label(text):
        return run_knn("evaluate a.csv --test a.csv -k 1", a=f"1,A\n5,{text}\n").out

    assert evaluate_label(label) == evaluate_label("Z" * width).replace("Z" * width, label)


def test_number_names_a_class_in_any_spelling(run_knn, knn):
    rows = "1.0000000e+00 0.1\n1.0000000e+00 0.2\n2.0000000e+00 0.8\n"
    assert run_knn("fit a.csv --label 1 --class-weight 1=2 -o model", a=rows).status == 0
    assert knn.load("model").class_weight == {"1.0000000e+00": 2}
    line = "evaluate a.csv --label 1 -k 1 --test b.csv --json"
    assert run_knn(line, b="1 0.1\n2 0.9\n").json["accuracy"] == 1


@pytest.mark.parametrize(("option", "expected"), [("", 2 / 7), ("--distance-ties first", 2 / 3)])
def test_distance_ties_selects_the_vote_and_is_saved(run_knn, option, expected):
    rows = "".join(f"0,{label}\n" for label in "aabbbbb")
    assert run_knn(f"fit a.csv -k 3 -o model {option}", a=rows).status == 0
    probability = run_knn("predict model q.csv --proba", q="0\n").rows[1][2]
    assert float(probability) == pytest.approx(expected)


@pytest.mark.parametrize(("ties", "kept_count"), [("average", 3), ("first", 2)])
def test_distance_ties_applies_to_the_reduction(run_knn, ties, kept_count):
    line = f"fit a.csv --reduce condense --distance-ties {ties} -o model"
    assert f"kept {kept_count} of 3" in run_knn(line, a="0,b\n2,a\n1,b\n").err


def test_class_names_do_not_change_the_folds(run_knn):
    renamed = Path("blobs.csv").read_text().replace(",a\n", ",z\n")
    original = run_knn("evaluate blobs.csv -k 1 --json").json["recall"]
    recall = run_knn("evaluate a.csv -k 1 --json", a=renamed).json["recall"]
    assert recall == {"z": original["a"], "b": original["b"], "c": original["c"]}


def test_r_squared_of_one_test_row_is_reported_as_nan(run_knn, working_directory):
    (working_directory / "train.csv").write_text("size,price\n1,1.5\n5,2.5\n2,3.7\n")
    (working_directory / "test.csv").write_text("size,price\n1,1.2\n")
    assert "R²: nan" in run_knn("evaluate train.csv --regress -k 1 --test test.csv").out


def test_held_out_rows_are_written_in_order_and_reproduce_the_scores(run_knn):
    frame = pd.read_csv("blobs.csv", dtype=str).iloc[:-7]
    frame.loc[3, "kind"] = None
    table = frame.to_csv(sep=";", index=False)
    results = run_knn("evaluate a.csv -k 3 --json -o out.csv", a=table).json
    held_out = pd.read_csv("out.csv", sep=";", dtype=str)
    assert held_out.iloc[:, :3].equals(frame.dropna().reset_index(drop=True))
    pair = held_out.kind, held_out.prediction
    assert results["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    assert results["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(*pair))
    precision = metrics.precision_score(*pair, average=None)
    assert list(results["precision"].values()) == pytest.approx(precision)
    assert results["baseline"] == 18 / 52 and "score_without_duplicates" not in results


@pytest.mark.parametrize("options", ["", "--test blobs.csv", "--regress --label x"])
def test_list_of_ks_gives_the_scores_of_separate_runs(run_knn, options):
    line = f"evaluate blobs.csv {options} --json -k"
    results = run_knn(line, "9,1,3", "-o", "out.csv").json
    assert [each["k"] for each in results["by_k"]] == [1, 3, 9]
    for each in results["by_k"]:
        assert each.items() <= run_knn(line, each["k"]).json.items()
    key = "r2" if "r2" in results else "accuracy"
    assert results[key] == max(each[key] for each in results["by_k"])
    assert Path("out.csv").read_text().startswith("x,y,kind,prediction (k=1),prediction (k=3),")
    assert "optimistic" in run_knn(line.replace("--json", ""), "1,3").out


@pytest.mark.parametrize("options", ["-k 3", "-k 3 --regress --label mass", "--metric cosine"])
def test_model_scores_as_its_table_does(run_knn, options):
    test = "mass,height,kind\n1,100,cat\n8,210,cat\n4,250,dog\n"
    run_knn(f"fit pets.csv {options} -o model", test=test)
    results = run_knn("evaluate model --test test.csv --json -o a.csv").json
    assert results == run_knn(f"evaluate pets.csv {options} --test test.csv --json -o b.csv").json
    assert results["duplicates"] == 1 and Path("a.csv").read_text() == Path("b.csv").read_text()
    assert "needs --test" in run_knn("evaluate model").err


def test_model_fitted_in_python_is_scored_on_the_remaining_column(run_knn, knn):
    frame = pd.DataFrame({"x": [0, 1, 9]})
    knn.save(knn.KNeighborsClassifier(1).fit(frame, [2, 2, 10]), "model")
    results = run_knn(
        "evaluate model --test a.csv --json", a=",y,x\n1,2.0,2\n2,10,3\n3,10,8\n"
    ).json
    assert (results["errors"], results["baseline"]) == (1, 1 / 3)
    assert "the table has y, z" in run_knn("evaluate model --test a.csv", a="x,y,z\n1,2,2\n").err


def test_score_without_duplicates_covers_rows_with_no_copy_in_their_training_fold(run_knn):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(40, size=60) ** 2, "y": rng.choice(["a", "b"], 60)})
    results = run_knn("evaluate a.csv -k 1 --json -o out.csv", a=frame.to_csv(index=False)).json
    held_out = pd.read_csv("out.csv")
    folds = make_folds(list(frame.y), 5, seed=0)
    rows = [i for train, test in folds for i in test if frame.x[i] not in set(frame.x[train])]
    assert results["duplicates"] == 60 - len(rows) > 0
    expected = (held_out.y == held_out.prediction)[rows].mean()
    assert results["score_without_duplicates"] == pytest.approx(expected)
    line = "evaluate a.csv --test a.csv"
    assert run_knn(line, "--json").json["score_without_duplicates"] is None
    assert "no row is left" in run_knn(line).out


@pytest.mark.parametrize("output", ["pets.csv", "test.csv", "-", "out.xlsx", "kept.csv"])
def test_held_out_rows_replace_no_file_on_failure(run_knn, working_directory, output):
    Path("test.csv").write_text("mass,height,kind\n1,100,\n")
    Path("kept.csv").write_text("original")
    before = {path: path.read_bytes() for path in working_directory.iterdir()}
    assert run_knn(f"evaluate pets.csv --test test.csv -o {output}").status
    assert {path: path.read_bytes() for path in working_directory.iterdir()} == before
