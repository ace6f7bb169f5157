"""Corrupted tables and models give a result or a clear error.

For a longer run, set FUZZ_ROUNDS, and FUZZ_SEED for other cases.
"""

import dis
import hashlib
import json
import math
import os
import random
import struct

import pytest

import reference
from reference._cli import run_command

from .test_models import VERSION_1
from .test_table_columns import PETS
from .test_table_layouts import WITH_HEADER, WITHOUT_HEADER

ROUND_COUNT = int(os.environ.get("FUZZ_ROUNDS", "1000"))
SEED = int(os.environ.get("FUZZ_SEED", "0"))
RAISE = dis.opmap["RAISE_VARARGS"]

UNITS_AND_DATES = "fee,paid,y\n$5,2020-01-02 1:00 PM,a\n$7,13 Jan 2020,b\nTotal,,\n"
TABLES = [
    text.encode() if isinstance(text, str) else text
    for text in (*WITH_HEADER.values(), *WITHOUT_HEADER.values(), *[PETS, UNITS_AND_DATES] * 9)
]
FRAGMENTS = [
    *(bytes([byte]) for byte in b',;\t |"\n\r#-.e09?x\0\xff'),
    *(
        fragment.encode()
        for fragment in ("NA", "1e308", "nan", "\ufeff", "\ufdd0", "٣", "²", "```", "id")
    ),
]
INVALID_VALUES = [None, True, -1, 0, 1, 3, 2**31, 10**30, 0.5, math.nan, "", "x", "cosine", [], {}]
INVALID_VALUES += [
    [[]],
    [0, 0],
    {"tuple": 1},
    {"numeral": "x"},
    {"float": "inf"},
    {"fraction": [1, 0]},
]


def mutate_bytes(content, rng):
    for _ in range(rng.choice([1, 1, 2, 4, 12])):
        start = rng.randrange(len(content) + 1)
        end = start + rng.choice([0, 0, 1, 1, 5, 40])
        fragment = rng.choice([b"", content[start:end] * 2, *rng.sample(FRAGMENTS, 4)])
        content = content[:start] + fragment + content[end:]
    return content


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_corrupted_table_is_read_or_rejected(tmp_path):
    rng, path, outcomes = random.Random(SEED), tmp_path / "table.csv", set()
    training_table = None
    for _ in range(ROUND_COUNT):
        path.write_bytes(content := mutate_bytes(rng.choice(TABLES), rng))
        options = rng.choice(
            [
                {},
                {},
                {"label": 1},
                {"regress": True, "label": 2},
                {"labelled": False},
                {"like": training_table},
            ]
        )
        try:
            table = reference.read_table(path, **options)
        except ValueError as error:
            assert str(error).startswith(f"{path}: ") and is_raised_explicitly(error), content
            outcomes.add("refused")
            continue
        assert all(len(row) == len(table.features) for row in table.X), content
        assert all(abs(value) <= 1e300 for row in table.X for value in row), content
        assert len(table.y) in (0, len(table.X)), content
        training_table = table
        outcomes.add("read")
    assert outcomes == {"read", "refused"}


def is_raised_explicitly(error):
    """Return whether `error` comes from a `raise` statement, and not from a builtin."""
    while error.__context__ and isinstance(error.__context__, ValueError):
        if isinstance(error.__context__, UnicodeError):
            break
        error = error.__context__
    traceback = error.__traceback__
    while traceback.tb_next:
        traceback = traceback.tb_next
    return traceback.tb_frame.f_code.co_code[traceback.tb_lasti] == RAISE


def mutate_json(data, rng):
    if not data or not isinstance(data, dict | list) or rng.random() < 0.1:
        return rng.choice(INVALID_VALUES)
    data, key = data.copy(), rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
    if rng.random() < 0.1:
        del data[key]
    else:
        data[key] = mutate_json(data[key], rng)
    return data


def mutate_model(content, rng):
    """Return the model `content` with one value changed and a valid checksum."""
    version, header, tables = content[:-32].split(b"\n", 2)
    if rng.random() < 0.75:
        header = json.dumps(mutate_json(json.loads(header), rng)).encode()
    else:
        offset = 8 * rng.randrange(len(tables) // 8)
        floats = (math.nan, math.inf, 1e308, -1e300, 5e-324, -1.0, 0.0)
        replacements = [
            *(struct.pack("<d", x) for x in floats),
            *(struct.pack("<q", n) for n in (-1, 3)),
        ]
        tables = tables[:offset] + rng.choice(replacements) + tables[offset + 8 :]
    content = b"\n".join([version, header, tables])
    return content + hashlib.sha256(content).digest()


def test_mutated_model_predicts_or_is_rejected(knn, tmp_path, capsys):
    rng, path, queries = random.Random(SEED), tmp_path / "model.knn", tmp_path / "queries.csv"
    queries.write_text("long,3\n")
    models = [VERSION_1.read_bytes()]
    X = [[0.1, 0.2, 1], [0.5, 0.1, 0], [0.9, 0.7, 2], [0.3, 0.9, 5]]
    for estimator in (
        knn.KNeighborsClassifier(2, metric="cosine", weights="distance", class_weight={0: 2}),
        knn.KNeighborsRegressor(2, metric="mahalanobis"),
    ):
        knn.save(estimator.fit(X, [0, 1, 1, 2]), path)
        models.append(path.read_bytes())
    table = tmp_path / "table.csv"
    table.write_text("name,coat,mass,kind\nA,long,1,cat\nB,long,2,\nC,short,9,dog\n")
    assert run_command(knn, ["fit", str(table), "-o", str(path)]) == 0
    models.append(path.read_bytes())
    commands = ["predict {0} {1}", "predict {0} {1} --explain", "neighbors {0} {1}", "info {0}"]
    outcomes = set()
    for _ in range(ROUND_COUNT):
        path.write_bytes(content := mutate_model(rng.choice(models), rng))
        try:
            model = knn.load(path)
            assert len(model.predict(X)) == len(X), content
        except ValueError as error:
            assert is_raised_explicitly(error) or "damaged" in str(error), content
            outcomes.add("refused")
            continue
        argv = [word.format(path, queries) for word in rng.choice(commands).split()]
        assert run_command(knn, argv) in (0, 1), content
        capsys.readouterr()
        outcomes.add("predicted")
    assert outcomes == {"predicted", "refused"}
