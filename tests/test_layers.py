"""The parts import one another in the order that pyproject.toml gives."""

import ast
import tomllib
from pathlib import Path

ROOT = Path(__file__).parent.parent


def imported_parts(node):
    if isinstance(node, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        names = [f"{prefix}{alias.name}".split(".") for alias in node.names]
        yield from (name[1] for name in names if name[0] == "docrnn" and name[1:])
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imported_parts(child)


def test_each_part_imports_only_the_parts_below_it():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    layers = settings["tool"]["importlinter"]["contracts"][0]["layers"]
    depth = {part: n for n, layer in enumerate(layers) for part in layer.split(" | ")}
    imports = {
        (path.relative_to(ROOT).parts[1].removesuffix(".py"), other)
        for path in set(ROOT.glob("docrnn/**/*.py")) - {ROOT / "docrnn/__init__.py"}
        for other in imported_parts(ast.parse(path.read_text("utf-8")))
    }
    assert ("cli", "search") in imports
    assert not {(a, b) for a, b in imports if a != b and depth[a] >= depth[b]}
