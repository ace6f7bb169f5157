"""Imports go in one direction, as docs/architecture.md describes."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name

from tests.support.paths import ROOT

# A module may import from its own layer and those before it. The algorithm files are layer 0.
LAYERS = ["_core", "_api", "_io", "_plotting", "_cli", "__init__", "_launcher", "__main__"]


def list_modules():
    """Map each product module's name to its path. A package is named with its `__init__`."""
    paths = [path for package in ("reference", "accel") for path in (ROOT / package).rglob("*.py")]
    return {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in paths}


def list_imports(module, modules):
    """Return the product modules that `module` imports anywhere, lazily or not."""
    imports = set()
    for node in ast.walk(ast.parse(modules[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            choices = [[alias.name] for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            choices = [[f"{base}.{alias.name}", base] for alias in node.names]
        else:
            continue
        for names in choices:
            candidates = [name + suffix for name in names for suffix in ("", ".__init__")]
            imports.update([name for name in candidates if name in modules][:1])
    return imports


def get_layer(module):
    package, name, *_ = module.split(".")
    if package == "accel":
        return LAYERS.index("__init__") + 1.5
    return LAYERS.index(name) + 1 if name.startswith("_") else 0


def build_import_graph():
    modules = list_modules()
    return {module: list_imports(module, modules) for module in modules}


def test_no_module_imports_a_higher_layer():
    graph = build_import_graph()
    assert "reference._core.search" in graph["reference._api.indexes"]
    upward_imports = [
        (module, imported)
        for module, imports in graph.items()
        for imported in imports
        if get_layer(imported) > get_layer(module) and module != "accel.__main__"
    ]
    assert upward_imports == []


def test_no_imports_are_circular():
    graph = build_import_graph()
    assert set(TopologicalSorter(graph).static_order()) == set(graph)  # It raises on a cycle.
