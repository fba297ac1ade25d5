"""The source's shape. `lint-imports` holds the order of its packages."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter

import grimp

from tests.recorded import ROOT


def test_no_files_import_each_other_in_a_circle():
    """Imports inside functions, and those for types alone, count too."""
    graph = grimp.build_graph("stoplog", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    imports["stoplog"] = set()  # it loads its public names when they are first used
    assert len(list(TopologicalSorter(imports).static_order())) > 300


def test_no_type_name_means_two_things():
    homes = defaultdict(list)
    for path in (ROOT / "streams").rglob("*.py"):
        for node in ast.parse(path.read_text()).body:
            names = (
                [node.name]
                if isinstance(node, ast.ClassDef)
                else [getattr(t, "id", "") for t in getattr(node, "targets", ())]
            )
            for name in (name.lstrip("_") for name in names):
                if name[:1].isupper() and not name.isupper():
                    homes[name].append(str(path.relative_to(ROOT / "streams/stoplog")))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1}.keys() == {"Stoplog"}  # each adapter's
