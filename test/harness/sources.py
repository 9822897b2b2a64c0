"""Finds the source that an export depends on, without running it."""

from __future__ import annotations

import ast
import functools
from pathlib import Path
from typing import Iterator

HARNESS = Path(__file__).resolve().parent


@functools.lru_cache(None)
def parse(text: str) -> ast.Module:
    return ast.parse(text)


def imported_names(text: str) -> Iterator[str]:
    for node in ast.walk(parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module or ""


def with_imports(text: str, folder: Path, known: set[Path] | None = None) -> str:
    """The text, then that of each module that it imports from the folder or the harness.

    Modules in `known` are left out.
    """
    known = set() if known is None else known
    for name in sorted(set(imported_names(text))):
        files = [place / f"{name.replace('.', '/')}.py" for place in (folder, HARNESS)]
        file = next(filter(Path.is_file, files), None)
        if file and file not in known:
            known.add(file)
            text += with_imports(file.read_text("utf-8"), folder, known)
    return text


def defined_by(statement: ast.stmt) -> str | None:
    """The name that the statement defines, if that is all that it does."""
    if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
        # PyTorch's decorators may register something, which is then used by another name.
        decorators = [node for each in statement.decorator_list for node in ast.walk(each)]
        registers = any(isinstance(node, ast.Name) and node.id == "torch" for node in decorators)
        return None if registers else statement.name
    if isinstance(statement, ast.AnnAssign):
        return getattr(statement.target, "id", None)
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return getattr(statement.targets[0], "id", None)
    return None


def source_of_case(file: Path, name: str) -> str:
    """The file without the definitions that `name` does not use."""
    text = file.read_text("utf-8")
    statements = parse(text).body
    kept: set[int] = set()
    pending: list[str | None] = [None, name]
    while pending:
        wanted = pending.pop()
        for index, statement in enumerate(statements):
            if index not in kept and defined_by(statement) == wanted:
                kept.add(index)
                pending += {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)}

    def text_of(statement: ast.stmt) -> str:
        first = min(each.lineno for each in [statement, *getattr(statement, "decorator_list", [])])
        return "".join(text.splitlines(keepends=True)[first - 1 : statement.end_lineno])

    return "".join(text_of(statements[index]) for index in sorted(kept))


def cases_in(file: Path) -> list[str]:
    """The functions and classes of a file that have a decorator of that same file."""
    statements = parse(file.read_text("utf-8")).body
    own = set(map(defined_by, statements)) - {None}
    return [
        statement.name
        for statement in statements
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef))
        and any(getattr(each, "id", None) in own for each in statement.decorator_list)
    ]
