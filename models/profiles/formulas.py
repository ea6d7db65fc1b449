"""Formulas in Python's spelling, turned into NumPy calls. Python only parses them; nothing in them is run."""

import ast
import math
import re
import warnings
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from ebbscope.models.core.instants import DAY, HOUR
from ebbscope.models.core.wording import counted
from ebbscope.models.curves import hybrid

from .calculation import NOW, Branch, Evaluate, Formula, Kind, Symbol, WordTest, truth
from .errors import ProfileValueError, is_finite_number, suggestion

MAX_CHARACTERS = 2000
MAX_PARTS = 200
CONSTANTS = {"day": float(DAY), "hour": float(HOUR), "null": math.nan, "true": 1.0, "false": 0.0}
_ANY = 0
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: lambda a, b: np.power(a, b) + 0 * (a + b),  # NumPy's 1 ** NaN and NaN ** 0 are not missing
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_TESTS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: lambda a, b: np.less(a, b) | np.greater(a, b),
    ast.Not: lambda a: ~truth(a),
    ast.And: lambda *values: reduce(np.logical_and, map(truth, values)),
    ast.Or: lambda *values: reduce(np.logical_or, map(truth, values)),
}
_FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    **{name: (1, getattr(np, name)) for name in ("exp", "log", "log2", "log10", "sqrt", "abs", "floor", "ceil")},
    "pow": (2, _OPERATORS[ast.Pow]),
    "clamp": (3, lambda value, low, high: np.minimum(np.maximum(value, low), high)),
    "min": (_ANY, lambda *values: reduce(np.fmin, values)),
    "max": (_ANY, lambda *values: reduce(np.fmax, values)),
    "first": (_ANY, lambda *values: reduce(lambda a, b: np.where(np.isnan(a), b, a), values)),
    "missing": (1, np.isnan),
    "days_since": (1, lambda now, time: (now - time) / DAY),
    "hybrid": (4, hybrid.retention),
}
_LIST_TESTS: dict[str, Callable[[str], str]] = {"has": str, "has_any_case": str.casefold}
_NAME = re.compile(r"""'[^']*'|"[^"]*"|(?<![\w.])[^\W\d]\w*+(?!\s*\()""")

Part = tuple[Kind, Evaluate]


def _applied(function: Callable[..., Any], *parts: Part) -> Evaluate:
    inner = [evaluate for _, evaluate in parts]
    return lambda scope: np.asarray(function(*(evaluate(scope) for evaluate in inner)), np.float64)


def _words(nodes: list[ast.expr]) -> set[str] | None:
    words = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    return set(words) if words and len(words) == len(nodes) else None


class _Compiler:
    def __init__(self, symbols: Mapping[str, Symbol], tests: dict[str, WordTest]) -> None:
        self._symbols = symbols
        self._tests = tests
        self._conditions: dict[ast.expr, Evaluate] = {}
        self.names: dict[str, Symbol] = {}
        self.uses: set[str] = set()

    def part(self, node: ast.expr) -> Part:
        match node:
            case ast.Constant(value=int() | float() as value) if isinstance(value, bool) or is_finite_number(value):
                return "number", lambda _: float(value)
            case ast.Name(id=name):
                return self._name(name)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                parts = self.part(left), self.part(right)
                is_time = isinstance(op, ast.Add | ast.Sub) and [part[0] for part in parts].count("time") == 1
                return "time" if is_time else "number", _applied(_OPERATORS[type(op)], *parts)
            case ast.UnaryOp(ast.Not() as op, operand):
                return "truth", _applied(_TESTS[type(op)], self.part(operand))
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return "number", _applied(_OPERATORS[type(op)], self.part(operand))
            case ast.BoolOp(op, values):
                return "truth", _applied(_TESTS[type(op)], *map(self.part, values))
            case ast.IfExp(test, body, otherwise):
                choices = self.part(test), self.part(body), self.part(otherwise)
                self._conditions[node] = choices[0][1]
                return choices[1][0], _applied(lambda chosen, a, b: np.where(truth(chosen), a, b), *choices)
            case ast.Compare(left, ops, rest):
                tests = map(self._comparison, [left, *rest], ops, rest)
                return "truth", _applied(_TESTS[ast.And], *tests) if len(ops) > 1 else next(tests)[1]
            case ast.Call(ast.Name(id=name), arguments, []):
                return self._call(name, arguments)
        hint = " For a power, write **." if isinstance(getattr(node, "op", None), ast.BitXor) else ""
        raise ProfileValueError(f"A formula cannot contain “{ast.unparse(node)}”.{hint}")

    def choice(self, node: ast.expr, text: str) -> tuple[Part, tuple[Branch, ...]]:
        """Compiles a whole formula, and its branches if it has an `if`."""
        whole, branches = self.part(node), []
        while isinstance(node, ast.IfExp):
            body, test = (ast.get_source_segment(text, part) or "" for part in (node.body, node.test))
            branches.append(Branch(body, test, self._conditions[node]))
            node = node.orelse
        if branches:
            branches.append(Branch(ast.get_source_segment(text, node) or "", "", lambda _: 1.0))
        return whole, tuple(branches)

    def _read(self, key: str) -> Evaluate:
        self.uses.add(key)
        return lambda scope: scope(key)

    def _symbol(self, name: str) -> Symbol:
        if name not in self._symbols:
            raise ProfileValueError(
                f"“{name}” is neither a field nor an earlier term.{suggestion(name, self._symbols)}"
            )
        self.names[name] = self._symbols[name]
        return self._symbols[name]

    def _name(self, name: str) -> Part:
        if name in CONSTANTS:
            return "number", lambda _: CONSTANTS[name]
        key, kind = self._symbol(name)
        if kind in ("word", "list"):
            example = f"{name} == 'a'" if kind == "word" else f"has({name}, 'a')"
            raise ProfileValueError(f"“{name}” is a {kind}, not a number. Test it, as in {example}.")
        return kind, self._read(key)

    def _word_test(self, node: ast.expr, kind: Kind, of_label: Callable[[str], float]) -> Part:
        if not isinstance(node, ast.Name) or self._symbol(node.id).kind != kind:
            raise ProfileValueError(f'“{ast.unparse(node)}” must be a field with as = "{kind}" for this test.')
        key = f"test {len(self._tests)}"
        self._tests[key] = WordTest(self._symbols[node.id].key, of_label)
        return "truth", self._read(key)

    def _comparison(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Part:
        is_among = isinstance(op, ast.In | ast.NotIn)
        words = _words(right.elts if is_among and isinstance(right, ast.Tuple | ast.List) else [right])
        if words and (is_among or isinstance(op, ast.Eq | ast.NotEq)):
            wanted = isinstance(op, ast.In | ast.Eq)
            return self._word_test(left, "word", lambda word: (word in words) == wanted)
        if type(op) not in _TESTS:
            raise ProfileValueError(
                "Compare numbers with < <= > >= == !=; test with missing(a), has(tags, 'a') or type in ('a')."
            )
        return "truth", _applied(_TESTS[type(op)], self.part(left), self.part(right))

    def _call(self, name: str, arguments: list[ast.expr]) -> Part:
        if fold := _LIST_TESTS.get(name):
            if not (words := _words(arguments[1:])):
                raise ProfileValueError(f"{name} takes a list and words in quotes, as in {name}(tags, 'a', 'b').")
            wanted = set(map(fold, words))
            return self._word_test(
                arguments[0], "list", lambda entries: not wanted.isdisjoint(fold(entries).split("\n"))
            )
        if name not in _FUNCTIONS:
            raise ProfileValueError(f"There is no function “{name}”.{suggestion(name, [*_FUNCTIONS, *_LIST_TESTS])}")
        count, function = _FUNCTIONS[name]
        if not arguments or count not in (_ANY, len(arguments)):
            raise ProfileValueError(
                f"{name} takes {counted(count, 'value') if count else 'at least 1 value'}, not {len(arguments)}."
            )
        parts = [self.part(argument) for argument in arguments]
        if name == "days_since":
            if parts[0][0] != "time":
                raise ProfileValueError(
                    f'days_since needs a time, such as a field with as = "time": {ast.unparse(arguments[0])}'
                )
            parts.insert(0, ("time", self._read(NOW)))
        kind: Kind = "truth" if name == "missing" else "time" if count == _ANY and parts[0][0] == "time" else "number"
        return kind, _applied(function, *parts)


def compile_formula(text: str, symbols: Mapping[str, Symbol], tests: dict[str, WordTest]) -> Formula:
    """Adds the word tests that the formula needs to `tests`. Raises ProfileValueError."""
    if len(text) > MAX_CHARACTERS:
        raise ProfileValueError(f"It is longer than {MAX_CHARACTERS:,} characters. Split it into terms.")
    text = re.sub(r"\s*\n\s*", " ", text).strip()
    too_large = ProfileValueError(f"It has more than {MAX_PARTS} parts. Split it into terms.")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval")
    except SyntaxError as error:
        place = f" near “{text[max(error.offset - 1, 0) :][:20]}”" if error.offset and error.offset <= len(text) else ""
        raise ProfileValueError(f"This is not a formula: {error.msg.partition('. ')[0]}{place}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise too_large from None
    if sum(isinstance(node, ast.expr) for node in ast.walk(tree)) > MAX_PARTS:
        raise too_large
    compiler = _Compiler(symbols, tests)
    try:
        (kind, evaluate), branches = compiler.choice(tree.body, text)
    except RecursionError:
        raise too_large from None
    return Formula(text, kind, evaluate, compiler.names, frozenset(compiler.uses), branches)


def filled_in(text: str, names: Mapping[str, Symbol], shown: Callable[[Symbol], str | None]) -> str:
    """Replaces each name in a formula with its value, where `shown` gives one."""
    return _NAME.sub(lambda match: (match[0] in names and shown(names[match[0]])) or match[0], text)
