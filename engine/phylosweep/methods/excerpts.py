"""The part of a Python file that one function needs, found without running anything.

Only that part is hashed and only that part is run, so nothing outside the hash can move a result.
"""

import ast
import symtable
from collections.abc import Iterator
from copy import deepcopy

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def excerpt(module: ast.Module, name: str) -> ast.Module:
    """The statements that bind `name`, those that they need in turn, and all that only act."""
    statements = [each for node in module.body for each in _separated(node)]
    binds = {each: _bound(each) for each in statements}
    defined = {n for each in statements if not _is_import(each) for n in binds[each] or ()}
    needed, kept = {name}, set[ast.stmt]()

    def is_needed(node: ast.stmt) -> bool:
        # One of the file's own decorators may register a function that nothing names.
        decorators = [*map(_read, getattr(node, "decorator_list", ()))]
        names = binds[node]
        return names is None or bool(needed & names.union(*(defined & d for d in decorators)))

    while added := [each for each in statements if each not in kept and is_needed(each)]:
        kept.update(added)
        needed.update(*map(_read, added))
    return ast.Module([each for each in statements if each in kept], [])


def plain_text(module: ast.Module) -> str:
    """Without comments, docstrings or layout."""
    module = deepcopy(module)
    for node in ast.walk(module):
        if isinstance(node, _Definition) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
    return ast.unparse(module)


def imported(module: ast.Module) -> Iterator[str]:
    """The top-level package of each import, at any depth."""
    for node in ast.walk(module):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (node.module or node.names[0].name).partition(".")[0]


def _is_import(node: ast.stmt) -> bool:
    return isinstance(node, ast.Import | ast.ImportFrom)


def _separated(node: ast.stmt) -> Iterator[ast.stmt]:
    """An import for each name, and nothing for a docstring or for what only a script runs."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for alias in node.names:
            single = deepcopy(node)
            single.names = [alias]
            yield single
    elif isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
        yield from node.orelse
    elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        yield node


def _bound(node: ast.stmt) -> set[str] | None:
    """The names that the statement is there to bind, or None if it may be there for an effect."""
    if isinstance(node, _Definition):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        [alias] = node.names
        acts = alias.name == "*" or getattr(node, "module", None) == "__future__"
        return None if acts else {alias.asname or alias.name.partition(".")[0]}
    if not isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
        return None
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    parts = [part for each in targets for part in ast.walk(each)]
    if any(isinstance(part, ast.Attribute | ast.Subscript) for part in parts):
        return None
    return {part.id for part in parts if isinstance(part, ast.Name)}


def _read(node: ast.AST) -> set[str]:
    """The module's names that it uses. A local variable that shares a name is not one."""
    names, scopes = set[str](), [symtable.symtable(ast.unparse(node), "", "exec")]
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        # A class body may read the module's value of a name that it then binds.
        is_open = scope.get_type() != "function"
        names.update(
            each.get_name()
            for each in scope.get_symbols()
            if each.is_declared_global() or (each.is_referenced() and (is_open or each.is_global()))
        )
    return names
