"""Recognition of compressed files, and of formats that are not delimited tables."""

import importlib
import os
import re
from types import ModuleType

_COMPRESSION_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "compression.zstd"}

_SUFFIXES_BY_FORMAT = {
    "a workbook": ".xlsx .xlsm .xlsb .xls .ods .numbers",
    "an archive": ".zip .tar .tgz .7z .rar",
    "an image": ".png .jpg .jpeg .gif .svg",
    "a document": ".pdf .docx .html .htm .xml",
    "in ARFF format": ".arff",
    "in LIBSVM format": ".libsvm .svm .svmlight",
    "in JSON format": ".json .jsonl .ndjson .geojson",
    "in Parquet format": ".parquet",
    "in Arrow format": ".arrow .feather",
    "in NumPy format": ".npy .npz",
    "in HDF5 format": ".h5 .hdf5",
    "in MATLAB format": ".mat",
    "in Matrix Market format": ".mtx",
    "in PLY format": ".ply",
    "in PCD format": ".pcd",
    "in LAS format": ".las .laz",
    "in R's data format": ".rds .rda .rdata",
    "in SPSS format": ".sav",
    "in Stata format": ".dta",
    "in SAS format": ".sas7bdat",
    "a Python pickle": ".pkl .pickle",
    "an SQLite database": ".sqlite .sqlite3 .db",
}
# Formats that often have a generic suffix, or none, by a pattern for the start of the content.
_SIGNATURES = {
    "a workbook or a zip archive": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "in ARFF format": rb"(?i:@relation)\s",
    # The lookahead requires one index:value pair that is not a time of day.
    "in LIBSVM format": (
        rb"(?=.*:(?![0-5]\d\s))[-+]?[\d.,]+(?:[ \t]+(?:\d+|qid):[-+.\deE]+)+\s*[#\n]"
    ),
    "in JSON format": rb'\[\s*[\[{]|\{\s*"',
    "in XML or HTML format": rb"<(?i:\?xml|!doctype|html)",
    "in Orange's format, with rows of column types and roles under the header": (
        rb".*\n(?:.*\t)?(?:c|d|continuous|discrete)(?:\t.*|\r)?\n"
        rb"(?=.*\t)(?:class|meta|ignore|weight|[\t\r ])++\n"
    ),
}
_PREAMBLE = rb"(?:\xef\xbb\xbf)?(?:[#%].*\n|\r?\n)*+"  # A BOM, comments and blank lines.


def split_suffixes(path: str) -> tuple[str, ModuleType | None]:
    """Return the format suffix of `path`, and the module for its compression suffix, if any."""
    stem, suffix = os.path.splitext(path.lower())
    if suffix not in _COMPRESSION_MODULES:
        return suffix, None
    return os.path.splitext(stem)[1], importlib.import_module(_COMPRESSION_MODULES[suffix])


def get_other_format(suffix: str) -> str | None:
    """Return a description of the format that `suffix` names, or None if it can be a table."""
    return next(
        (name for name, suffixes in _SUFFIXES_BY_FORMAT.items() if suffix in suffixes.split()), None
    )


def check_table_format(suffix: str, prefix: bytes) -> None:
    """Raise ValueError if a file's `suffix` or the `prefix` of its content is another format's."""
    start = re.sub(rb"\A" + _PREAMBLE, b"", prefix)
    by_content = (name for name, pattern in _SIGNATURES.items() if re.match(pattern, start))
    # Many programs export delimited text as .xls, so only the content identifies that format.
    if name := next(by_content, None if suffix == ".xls" else get_other_format(suffix)):
        raise ValueError(f"the file is {name}, not a delimited table; save the table as CSV")
