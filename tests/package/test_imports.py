"""Imports point one way, those inside functions too."""

import ast
from graphlib import TopologicalSorter

from tests.docs.pages import ROOT

PACKAGE = ROOT / "tne_numba"
LAYERS = [
    "errors",
    "engine cluster registry",
    "graph",
    "io changes",
    "store",
    "base",
    "mtne bidne forecast datasets",
    "baselines classify",
    "evaluation plots",
    "report gradcheck",
    "reproduce",
    "cli",
    "__main__",
]
LAYER_OF = {name: place for place, names in enumerate(LAYERS) for name in names.split()}
MODULES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
    if path != PACKAGE / "__init__.py"
}


def imports(module):
    """The package's modules that this one names in an import statement."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("tne_numba"):
            home = node.module.removeprefix("tne_numba").lstrip(".")
            for alias in node.names:
                submodule = f"{home}.{alias.name}".lstrip(".")
                found.add(submodule if submodule in MODULES else home)
    return found & MODULES.keys()


def test_no_import_forms_a_cycle():
    order = TopologicalSorter({module: imports(module) for module in MODULES}).static_order()
    assert set(order) == set(MODULES)


def test_a_folder_imports_only_from_the_layers_below():
    folders = {
        (module.partition(".")[0], other.partition(".")[0])
        for module in MODULES
        for other in imports(module)
    }
    assert [(a, b) for a, b in folders if a != b and LAYER_OF[b] >= LAYER_OF[a]] == []
