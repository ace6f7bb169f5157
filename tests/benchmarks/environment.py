"""Describe the hardware and the installed peers, and configure the libraries for them."""

import os
import platform
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

lazy from threadpoolctl import threadpool_info

lazy import accel

# Each peer's distribution, and its top-level module.
PEER_MODULES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "scikit-learn": "sklearn",
    "scikit-learn-intelex": "sklearnex",
    "faiss-cpu": "faiss",
    "pykdtree": "pykdtree",
    "napf": "napf",
    "flannrust": "flannrust",
    "pynanoflann": "pynanoflann",
    "imbalanced-learn": "imblearn",
    "kdtree": "kdtree",
    "pandas": "pandas",
}

AVX2_VARIABLES = {
    "ACCEL_SIMD": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
    "FAISS_SIMD_LEVEL": "AVX2",
    "FAISS_OPT_LEVEL": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def read_cpu_info(field):
    """Return the value of `field` in /proc/cpuinfo, or "" if either is absent."""
    path = Path("/proc/cpuinfo")
    lines = path.read_text().splitlines() if path.exists() else []
    return next((line.split(":", 1)[1].strip() for line in lines if line.startswith(field)), "")


def has_cpu_flag(flag):
    return flag in read_cpu_info("flags").split()


def has_vnni():
    return has_cpu_flag("avx512_vnni") or has_cpu_flag("avx_vnni")


def set_library_variables(thread_count, avx2_only):
    """Set the environment variables that select each library's thread count and kernels."""
    for name in [name for name in os.environ if name.startswith("OPENBLAS_")]:
        del os.environ[name]
    for library in "OMP", "OPENBLAS", "MKL", "RAYON":
        os.environ[f"{library}_NUM_THREADS"] = str(thread_count)
    # faiss's OpenBLAS does not detect recent processors, and defaults to a much slower kernel.
    if has_cpu_flag("avx2"):
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX" if has_cpu_flag("avx512vl") else "Haswell"
    if avx2_only:
        os.environ.update(AVX2_VARIABLES)


def get_blas_kernels():
    """Return the kernel of each loaded OpenBLAS. Raise if one ignores OPENBLAS_CORETYPE."""
    kernels = {
        Path(pool["filepath"]).parent.name.removesuffix(".libs"): pool["architecture"]
        for pool in threadpool_info()
        if pool["internal_api"] == "openblas"
    }
    expected = os.environ.get("OPENBLAS_CORETYPE")
    for library, actual in kernels.items():
        if expected and actual != expected:
            raise RuntimeError(f"{library} uses {actual} kernels; expected {expected}")
    return kernels


def get_kernel_names(*, settings):
    """Return the kernels that a worker process has loaded, by library."""
    return get_blas_kernels() | {"accel": accel.simd_level()}


def describe_machine():
    missing = [name for name, module in PEER_MODULES.items() if not find_spec(module)]
    return {
        "processor": read_cpu_info("model name") or platform.machine(),
        "cores": os.process_cpu_count(),
        "system": f"{platform.system()}, Python {platform.python_version()}",
        "peers": {name: metadata.version(name) for name in PEER_MODULES if name not in missing},
        "missing": missing,
    }
