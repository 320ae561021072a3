"""Giving predicates and constants other names in a statement's text. Its lines stay as they are."""

from collections.abc import Iterator, Mapping

from clingo import ast

from abduce.program.language.parsing import trees_of
from abduce.program.language.source import Source

_Kind = ast.ASTType


def renamed(
    text: str, heads: Mapping[str, str], reads: Mapping[str, str], constants: Mapping[str, str]
) -> str:
    """`heads` and `reads` give names by predicate, for where it is derived and where it is read."""

    def changes(node: ast.AST, names: Mapping[str, str]) -> Iterator[tuple[ast.AST, str, str]]:
        if node.ast_type is _Kind.SymbolicAtom:
            for atom in _atoms(node.symbol):
                if name := names.get(f"{atom.name}/{len(atom.arguments)}"):
                    yield atom, atom.name, name
        elif node.ast_type in (_Kind.Defined, _Kind.ShowSignature):
            if name := names.get(f"{node.name}/{node.arity}"):
                yield node, f" {node.name}", f" {name}"
        elif node.ast_type is _Kind.Definition and node.name in constants:
            yield node, f" {node.name}", f" {constants[node.name]}"
        elif node.ast_type is _Kind.SymbolicTerm and str(node) in constants:
            yield node, str(node), constants[str(node)]
        for key in node.child_keys:
            child = getattr(node, key)
            inner = {"head": heads, "condition": reads}.get(key, names)
            for part in [child] if isinstance(child, ast.AST) else child or ():
                yield from changes(part, inner)

    lines = [line.encode() for line in text.split("\n")]  # clingo counts columns in bytes.
    found = {
        (node.location.begin.line - 1, node.location.begin.column - 1, old, new)
        for tree in trees_of(Source("a rule", text))
        for node, old, new in changes(tree, reads)
    }
    for line, column, old, new in sorted(found, reverse=True):
        rest = lines[line][column:].replace(old.encode(), new.encode(), 1)
        lines[line] = lines[line][:column] + rest
    return b"\n".join(lines).decode()


def _atoms(term: ast.AST) -> list[ast.AST]:
    if term.ast_type is _Kind.Pool:  # All its atoms share one name in the text.
        return _atoms(term.arguments[0])
    if term.ast_type is _Kind.UnaryOperation:
        return _atoms(term.argument)
    return [term] if term.ast_type is _Kind.Function else []
