"""The upgrade of an older model file's contents to the current format, with the same results."""

from .model_container import Arrays, Header
from .typed_json import from_json


def migrate_from_version_1(header: Header, arrays: Arrays) -> None:
    for old_name, name in (("worth", "class_weights"), ("highs", "maximums")):
        if old_name in arrays:
            arrays[name] = arrays.pop(old_name)
    if "maximums" in arrays:  # a scaler
        header.update(empty_columns=[], erases_constant_columns=True)
    if header["kind"] in ("KNeighborsClassifier", "KNeighborsRegressor"):
        header["parameters"]["distance_ties"] = "first"
    if "ruler" in header:
        p, output_transform = header.pop("ruler")
        name = "mahalanobis" if "whitener" in arrays else output_transform
        if name != "plain" and from_json(p) != 2:
            raise ValueError(f"'ruler' has p={p}; expected 2 for {name}")
        header["metric"] = ["minkowski" if name == "plain" else name, p]
