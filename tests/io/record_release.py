"""Writes the models in fixtures/release-0.1.0, with the results that release 0.1.0 gives for them.

Run it in a checkout of that release (commit 6058d43):

    PYTHONPATH=. python PATH/TO/record_release.py
"""

import json
import math
import random
import subprocess
import sys
from pathlib import Path

DIRECTORY = Path(__file__).parent / "fixtures" / "release-0.1.0"

# Thirds give tied and nearly tied distances, and no zero or disjoint vectors. Column 2 is constant.
next_random = random.Random(0).random
X, QUERIES = (
    [[(1 + int(4 * next_random())) / 3 for _ in range(2)] + [last] for _ in range(row_count)]
    for row_count, last in ((30, 1), (6, 2))
)
LABELS = ["abc"[int(3 * next_random())] for _ in X]
TARGETS = [[next_random(), next_random()] for _ in X]
COVARIANCE = [[2, 0.5, 0], [0.5, 1, 0], [0, 0, 3]]

CASES = {
    "classifier": ("KNeighborsClassifier", {"n_neighbors": 4}, LABELS),
    "classifier-weighted": (
        "KNeighborsClassifier",
        {"weights": "distance", "class_weight": "balanced", "tie_break": "nearest", "p": 1},
        LABELS,
    ),
    "classifier-cosine": ("KNeighborsClassifier", {"metric": "cosine"}, LABELS),
    "classifier-covariance": (
        "KNeighborsClassifier",
        {"metric": "mahalanobis", "metric_params": {"V": COVARIANCE}},
        LABELS,
    ),
    "regressor": ("KNeighborsRegressor", {"scale": "minmax"}, [row[0] for row in TARGETS]),
    "regressor-mahalanobis": (
        "KNeighborsRegressor",
        {"metric": "mahalanobis", "scale": "standard"},
        TARGETS,
    ),
    "neighbors": ("NearestNeighbors", {"p": math.inf, "scale": "standard", "radius": 0.9}, None),
    "neighbors-haversine": ("NearestNeighbors", {"metric": "haversine"}, None),
    "density": ("KNeighborsDensity", {"n_neighbors": 12, "scale": "minmax"}, None),
    "minmax": ("MinMaxScaler", {"feature_range": (-1, 3)}, None),
    "standard": ("StandardScaler", {"with_mean": False}, None),
}
COMMAND_CASES = {
    "command": ["-k", "4"],
    "command-condensed": ["--reduce", "condense", "--metric", "manhattan"],
    "command-regression": ["--regress", "--label", "width", "-k", "3"],
}
METHOD_NAMES = "predict predict_proba kneighbors radius_neighbors score_samples transform"


def compute_results(estimator):
    """Return the result of each method that `estimator` has, as JSON data."""
    queries = [row[: estimator.n_features_in_] for row in QUERIES]
    names = [name for name in METHOD_NAMES.split() if hasattr(estimator, name)]
    return json.loads(json.dumps({name: getattr(estimator, name)(queries) for name in names}))


def record_release(knn):
    results = {}
    for name, (kind, options, y) in CASES.items():
        points = [row[:2] for row in X] if options.get("metric") == "haversine" else X
        knn.save(getattr(knn, kind)(**options).fit(points, y), DIRECTORY / f"{name}.knn")
        results[name] = compute_results(knn.load(DIRECTORY / f"{name}.knn"))
    lines = ["width,height,color,kind"]
    for row, ((width, height, _), label) in enumerate(zip(X, LABELS)):
        lines.append(f"{width:.2f},{f'{height:.2f}' * bool(row % 7)},{'rgb'[row % 3]},{label}")
    table = DIRECTORY / "table.csv"
    table.write_text("\n".join(lines) + "\n")
    for name, options in COMMAND_CASES.items():
        command, path = [sys.executable, "-m", "reference"], DIRECTORY / f"{name}.knn"
        subprocess.run([*command, "fit", table, *options, "-o", path], check=True)
        results[name] = subprocess.check_output([*command, "predict", path, table], text=True)
    lines = [f"{json.dumps(name)}: {json.dumps(result)}" for name, result in results.items()]
    (DIRECTORY / "results.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    import reference

    record_release(reference)
