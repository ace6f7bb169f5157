"""Compare both packages with the recorded digests. It needs neither NumPy nor pytest:

python -m tests.portability.check
"""

import hashlib
import json
import platform
import sys
from pathlib import Path

from tests.support.bits import to_bits
lazy import accel
lazy import reference
lazy from accel._backend import simd

from .cases import iterate_results

DIGESTS_PATH = Path(__file__).with_name("digests.json")


def compute_digest(result):
    return hashlib.sha256(json.dumps(to_bits(result)).encode()).hexdigest()[:16]


def load_recorded_digests():
    return json.loads(DIGESTS_PATH.read_text())


def find_mismatches(knn):
    """Return the keys whose digests differ from digests.json, or exist on only one side."""
    actual = {(key, compute_digest(result)) for key, result in iterate_results(knn)}
    return sorted({key for key, _ in actual ^ load_recorded_digests().items()})


def main():
    mismatches = {"reference": find_mismatches(reference)}
    for level in simd.list_supported_levels():
        simd.select_simd_level(level)
        mismatches[f"accel, {accel.simd_level()}"] = find_mismatches(accel)
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    for package, keys in mismatches.items():
        print(f"{package}:", f"MISMATCH in {'; '.join(keys)}" if keys else "identical")
    return any(mismatches.values())


if __name__ == "__main__":
    sys.exit(main())
