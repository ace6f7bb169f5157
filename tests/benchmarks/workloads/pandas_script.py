"""`knn evaluate` and `knn predict`, implemented with pandas and scikit-learn."""

import os
import sys

import pandas as pd
from sklearn.metrics import accuracy_score, confusion_matrix, recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler


def create_model():
    thread_count = int(os.environ["OMP_NUM_THREADS"])
    return make_pipeline(MinMaxScaler(), KNeighborsClassifier(5, n_jobs=thread_count))


def evaluate_model(path):
    table = pd.read_csv(path, header=None)
    y = table.pop(0)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    y_pred = cross_val_predict(create_model(), table, y, cv=folds)
    print(accuracy_score(y, y_pred))
    print(confusion_matrix(y, y_pred), recall_score(y, y_pred, average=None))


def write_predictions(train_path, query_path, output_path):
    table, queries = pd.read_csv(train_path), pd.read_csv(query_path)
    y = table.pop("class")
    queries["prediction"] = create_model().fit(table, y).predict(queries)
    queries.to_csv(output_path, index=False)


if __name__ == "__main__":
    {"evaluate": evaluate_model, "predict": write_predictions}[sys.argv[1]](*sys.argv[2:])
