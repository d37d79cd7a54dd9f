"""The part of a Python file that one function needs, found without running anything.

Only that part is hashed and only that part is run, so nothing outside the hash can move a result.
"""

import ast
import builtins
import symtable
from collections.abc import Collection, Iterator
from copy import deepcopy

from phylosweep.methods.neighbours import imported

_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_MayAct = ast.Call | ast.NamedExpr | ast.comprehension | ast.Starred
_REFLECTION = {"globals", "eval", "exec", "modules", "__globals__"}


def excerpt(module: ast.Module, name: str, acting: Collection[str] = ()) -> ast.Module:
    """The statements that bind `name`, those that they need in turn, and all that may act.

    The imports of the `acting` packages are among those.
    """
    statements = whole(module).body
    reads = {each: _read(each) for each in statements}
    binds = {each: _bound(each, acting) for each in statements}
    foreign = {n for each in statements if _is_import(each) for n in binds[each] or ()}
    foreign |= {"", *dir(builtins)} - {n for each in statements for n in binds[each] or ()}

    def reach(names: set[str]) -> set[str]:
        """Those of the file's own names that a use of these may touch."""
        more = names.union(*(reads[x] for x in statements if names & (binds[x] or set()))) - foreign
        return names if more == names else reach(more)

    # A decorator or a base class may register a definition that nothing names.
    touches = {each: reach(_called(each)) for each in statements}
    needed, kept = {name}, set[ast.stmt]()

    def is_needed(node: ast.stmt) -> bool:
        names = binds[node]
        return names is None or bool(needed & (names | touches[node]))

    while added := [each for each in statements if each not in kept and is_needed(each)]:
        kept.update(added)
        needed.update(*(reads[each] for each in added))
    if any(_REFLECTION & _words(each) for each in kept):
        kept.update(statements)
    return ast.Module([each for each in statements if each in kept], [])


def whole(module: ast.Module) -> ast.Module:
    """What an import of it would run."""
    return ast.Module([each for node in module.body for each in _separated(node)], [])


def unused_imports(module: ast.Module) -> Iterator[str]:
    words = _words(module)
    for node in filter(_is_import, module.body):
        if words.isdisjoint(_bound(node, ()) or ()):
            yield from imported(node)


def plain_text(module: ast.Module) -> str:
    """Without comments or layout, and without docstrings unless it reads any."""
    module, has_use = deepcopy(module), "__doc__" in _words(module)
    for node in ast.walk(module):
        if isinstance(node, _Definition) and ast.get_docstring(node) is not None and not has_use:
            node.body = node.body[1:] or [ast.Pass()]
    return ast.unparse(module)


def _words(node: ast.AST) -> set[str]:
    """Its names and attributes."""
    return {getattr(each, "id", "") or getattr(each, "attr", "") for each in ast.walk(node)}


def _called(node: ast.AST) -> set[str]:
    """The names in all that a definition calls as it is made, before anything uses it."""
    if not isinstance(node, _Definition):
        return set()
    names = set[str]().union(*map(_words, node.decorator_list))
    if not isinstance(node, ast.ClassDef):
        return names.union(*(_words(x) for x in ast.walk(node.args) if isinstance(x, _MayAct)))
    acts = [x for x in node.body if not isinstance(x, _Definition) and _bound(x, ()) is None]
    return names.union(*map(_words, node.bases + node.keywords + acts), *map(_called, node.body))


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


def _bound(node: ast.stmt, acting: Collection[str]) -> set[str] | None:
    """The names that the statement is there to bind, or None if it may be there for an effect."""
    if isinstance(node, _Definition):
        return {node.name}
    if isinstance(node, ast.Import | ast.ImportFrom):
        alias = node.names[0]
        acts = alias.name == "*" or any(x in {"__future__", *acting} for x in imported(node))
        return None if acts else {alias.asname or alias.name.partition(".")[0]}
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return None
    if any(isinstance(part, _MayAct) for part in ast.walk(node)):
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
        # Outside a function, a name that is bound may be read first, as by += or del.
        is_open = scope.get_type() != "function"
        names.update(each.get_name() for each in scope.get_symbols() if is_open or each.is_global())
    return names
