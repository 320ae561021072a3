"""From clingo's syntax tree of a statement to its `Shape`.

Each look at a node is a call into clingo, so every attribute is read once and nothing after this
module sees a tree. The text of each part is laid out as clingo prints it.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from clingo.ast import (
    AST,
    AggregateFunction,
    ASTType,
    BinaryOperator,
    ComparisonOperator,
    UnaryOperator,
)

from abduce.program.language.syntax import Aggregate, Atom, Guard, Literal, Shape, Term
from abduce.support.errors import InputError

MAX_NESTING = 100

_UNARY = {UnaryOperator.Minus: "-", UnaryOperator.Negation: "~", UnaryOperator.Absolute: "|"}
_BINARY = {
    BinaryOperator.Plus: "+",
    BinaryOperator.Minus: "-",
    BinaryOperator.Multiplication: "*",
    BinaryOperator.Division: "/",
    BinaryOperator.Modulo: "\\",
    BinaryOperator.Power: "**",
    BinaryOperator.And: "&",
    BinaryOperator.Or: "?",
    BinaryOperator.XOr: "^",
}
_RELATIONS = {
    ComparisonOperator.Equal: "=",
    ComparisonOperator.NotEqual: "!=",
    ComparisonOperator.LessThan: "<",
    ComparisonOperator.LessEqual: "<=",
    ComparisonOperator.GreaterThan: ">",
    ComparisonOperator.GreaterEqual: ">=",
}
_FUNCTIONS = {
    AggregateFunction.Count: "#count",
    AggregateFunction.Sum: "#sum",
    AggregateFunction.SumPlus: "#sum+",
    AggregateFunction.Min: "#min",
    AggregateFunction.Max: "#max",
}
_UNSUPPORTED = "only clingo's base program is supported, without theory atoms"

_variable = lru_cache(maxsize=4096)(Term.variable)
_constant = lru_cache(maxsize=4096)(Term.constant)
_BARE = re.compile(r"(not )?([a-z]\w*)\(((?:[A-Z]\w*|_)(?:,(?:[A-Z]\w*|_))*)\)")
"""An atom of variables alone, perhaps negated. Most literals are, and their nodes hold no more."""


@lru_cache(maxsize=4096)
def _bare(text: str, may_bind: bool) -> Literal | None:
    if not (found := _BARE.fullmatch(text)):
        return None
    atom, negations = (
        Atom(found[2], tuple(map(_variable, found[3].split(",")))),
        int(bool(found[1])),
    )
    return Literal(text, atom, may_bind and not negations, negations=negations)


class Constants(list[str]):
    """The strings and numbers of one statement. Equal strings share a place."""

    def place(self, text: str) -> int:
        if text[0] == '"' and text in self:
            return self.index(text)
        self.append("0" if text == "-0" else text)
        return len(self) - 1


def shape_of(node: AST) -> tuple[Shape, tuple[str, ...]]:
    """The shape and the constants of a statement that has no pools."""
    walk = _Walk()
    return walk.statement(node), tuple(walk.constants)


def _joined(literals: Iterable[Literal], separator: str, lead: str = "") -> str:
    text = separator.join(literal.text for literal in literals)
    return text and lead + text


class _Walk:
    """Visits the parts in the order in which they are written, which numbers the constants."""

    def __init__(self) -> None:
        self.constants = Constants()

    def statement(self, node: AST) -> Shape:
        match node.ast_type:
            case ASTType.Rule:
                return self._rule(node)
            case ASTType.Minimize:
                body = self._literals(node.body)
                weight, priority, *rest = terms = self._terms(
                    [node.weight, node.priority, *node.terms]
                )
                text = f":~ {_joined(body, '; ')}. [{','.join([f'{weight}@{priority}', *rest])}]"
                return Shape(text, "objective", body=body, terms=terms)
            case ASTType.External:
                atom, body = self._atom(node.atom.symbol), self._literals(node.body)
                terms = self._terms([node.external_type])
                text = f"#external {atom}{_joined(body, '; ', ' : ')}. [{terms[0]}]"
                return Shape(text, "directive", body=body, chosen=(atom,), terms=terms)
            case ASTType.Heuristic:
                atom, body = self._atom(node.atom.symbol), self._literals(node.body)
                bias, priority, modifier = terms = self._terms(
                    [node.bias, node.priority, node.modifier]
                )
                text = f"{atom}{_joined(body, '; ', ' : ')}. [{bias}@{priority},{modifier}]"
                terms = (*atom.arguments, *terms)
                return Shape(f"#heuristic {text}", "directive", body=body, terms=terms)
            case ASTType.Edge:
                terms, body = self._terms([node.node_u, node.node_v]), self._literals(node.body)
                text = f"#edge ({','.join(terms)}){_joined(body, '; ', ' : ')}."
                return Shape(text, "directive", body=body, terms=terms)
            case ASTType.Definition:
                name, terms, overrides = node.name, self._terms([node.value]), not node.is_default
                text = f"#const {name} = {terms[0]}.{' [override]' * overrides}"
                return Shape(text, "const", terms=terms, name=name, overrides=overrides)
            case ASTType.Defined:
                name = f"{'' if node.positive else '-'}{node.name}/{node.arity}"
                return Shape(f"#defined {name}.", "defined", name=name)
            case ASTType.ShowTerm:
                term, body = self._term(node.term), self._literals(node.body)
                return Shape(f"#show {term}{_joined(body, '; ', ' : ')}.", "display")
            case ASTType.ProjectAtom:
                atom, body = self._atom(node.atom.symbol), self._literals(node.body)
                return Shape(f"#project {atom}{_joined(body, '; ', ' : ')}.", "display")
            case ASTType.ShowSignature | ASTType.ProjectSignature:
                return Shape(str(node), "display")
        raise InputError(_UNSUPPORTED)

    def _rule(self, node: AST) -> Shape:
        head = node.head
        kind = head.ast_type
        whole = self._literal(head) if kind is ASTType.Literal else self._compound_head(head, kind)
        body = self._literals(node.body)
        text = f"{whole.text}{_joined(body, '; ', ' :- ')}."
        if whole.binds:
            return Shape(text, "rule", whole.atom, body)
        if whole.text == "#false":
            return Shape(text, "constraint", body=body)
        # Only a head's positive atoms can be made true. All else in it is read, like a body.
        chosen, conditions = [], []
        for element in ((whole,),) if kind is ASTType.Literal else whole.elements:
            subject = element[0]
            if subject.atom and not subject.negations:
                chosen.append(subject.atom)
                element = element[1:]
            conditions.append(element)
        tuples = whole.aggregate.tuples if whole.aggregate else ()
        terms = (*whole.outer_terms, *(term for terms in tuples for term in terms))
        inner = Literal("", elements=tuple(conditions))
        return Shape(text, "choice", None, (*body, inner), tuple(chosen), terms)

    def _compound_head(self, node: AST, kind: ASTType) -> Literal:
        if kind is not ASTType.Disjunction:
            return self._aggregate(node, kind)
        parts = [self._conditional(element) for element in node.elements]
        return Literal(_joined(parts, "; "), elements=tuple(part.elements[0] for part in parts))

    def _literals(self, nodes: Iterable[AST]) -> tuple[Literal, ...]:
        return tuple(
            self._literal(node) if node.ast_type is ASTType.Literal else self._conditional(node)
            for node in nodes
        )

    def _literal(self, node: AST, may_bind: bool = True) -> Literal:
        if bare := _bare(str(node), may_bind):
            return bare
        negations, inner = node.sign, node.atom
        lead, kind = "not " * negations, inner.ast_type
        if kind is ASTType.SymbolicAtom:
            atom = self._atom(inner.symbol)
            return Literal(f"{lead}{atom}", atom, may_bind and not negations, negations=negations)
        if kind is ASTType.Comparison:
            left, chain = self._term(inner.term), []
            text = lead + left
            for right, relation in map(self._guard, inner.guards):
                chain.append((left, relation, right))
                left, text = right, f"{text} {relation} {right}"
            return Literal(text, compared=tuple(chain), negations=negations)
        if kind is ASTType.BooleanConstant:
            return Literal(lead + ("#true" if inner.value else "#false"), negations=negations)
        literal = self._aggregate(inner, kind)
        return replace(literal, text=lead + literal.text, negations=negations)

    def _conditional(self, node: AST) -> Literal:
        subject = self._literal(node.literal, may_bind=False)
        condition = tuple(map(self._literal, node.condition))
        text = subject.text + _joined(condition, ", ", ": ")
        return Literal(text, elements=((subject, *condition),))

    def _aggregate(self, node: AST, kind: ASTType) -> Literal:
        if kind is ASTType.TheoryAtom:
            raise InputError(_UNSUPPORTED)
        left = None if (guard := node.left_guard) is None else self._guard(guard)
        texts, tuples, elements = [], [], []
        for element in node.elements:
            if kind is ASTType.Aggregate:
                counted = self._conditional(element)
                condition, text = counted.elements[0], counted.text
                terms = condition[0].outer_terms
            elif kind is ASTType.HeadAggregate:
                terms, counted = self._terms(element.terms), self._conditional(element.condition)
                condition, text = counted.elements[0], f"{','.join(terms)}: {counted.text}"
            else:
                terms = self._terms(element.terms)
                condition = tuple(map(self._literal, element.condition))
                text = ",".join(terms) + _joined(condition, ", ", ": ") or ":"
            texts.append(text)
            tuples.append(terms)
            elements.append(condition)
        right = None if (guard := node.right_guard) is None else self._guard(guard)
        function = "" if kind is ASTType.Aggregate else _FUNCTIONS[AggregateFunction(node.function)]
        aggregate = Aggregate(function, left, right, tuple(tuples), "; ".join(texts))
        text = aggregate.around(aggregate.inside)
        return Literal(text, elements=tuple(elements), aggregate=aggregate)

    def _guard(self, node: AST) -> Guard:
        return Guard(self._term(node.term), _RELATIONS[ComparisonOperator(node.comparison)])

    def _atom(self, node: AST) -> Atom:
        sign = ""
        if node.ast_type is ASTType.UnaryOperation:
            sign, node = "-", node.argument
        return Atom(sign + node.name, self._terms(node.arguments, 1))

    def _terms(self, nodes: Iterable[AST], depth: int = 0) -> tuple[Term, ...]:
        if depth > MAX_NESTING:
            raise InputError(f"terms nest more than {MAX_NESTING} deep")
        return tuple([self._term(node, depth) for node in nodes])

    def _term(self, node: AST, depth: int = 0) -> Term:
        kind = node.ast_type
        if kind is ASTType.Variable:
            return _variable(node.name)
        if kind is ASTType.SymbolicTerm:
            text = str(node.symbol)
            is_value = text[0] in '"-0123456789'
            return _constant(self.constants.place(text)) if is_value else Term.function(text)
        if kind is ASTType.Function:
            if node.external:
                raise InputError(
                    "@ calls a function from a script, and a rule file must not run code"
                )
            return Term.function(node.name, self._terms(node.arguments, depth + 1))
        if kind is ASTType.UnaryOperation:
            sign, argument = _UNARY[UnaryOperator(node.operator_type)], node.argument
            if sign == "-" and argument.ast_type is ASTType.SymbolicTerm:
                text = str(argument.symbol)
                if text.isdigit():
                    return _constant(self.constants.place(f"-{text}"))
            return Term.operation(sign, self._terms([argument], depth + 1))
        sign = ".." if kind is ASTType.Interval else _BINARY[BinaryOperator(node.operator_type)]
        return Term.operation(sign, self._terms([node.left, node.right], depth + 1))
