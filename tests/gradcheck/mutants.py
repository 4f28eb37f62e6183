"""Break each piece of a model's gradient code in turn, and see whether its cases notice.

    NUMBA_DISABLE_JIT=1 python -m tests.gradcheck.mutants mtne bidne forecaster

Each term of the real source is wrapped in a call that can scale it by −1, ½ or 0. Terms are read
from the syntax tree: what is assigned, returned or handed to a row operation, and each side of
every + and −. Indices and conditions are left alone, as is whatever only reports the loss.
"""

import __future__

import ast
import inspect
import json
import sys
import textwrap
from collections import defaultdict
from importlib import import_module
from pkgutil import resolve_name
from types import CodeType

import numpy as np

from tne_numba.gradcheck.catalogue import cases
from tne_numba.gradcheck.numeric import GradientCheck

FAULTS = {"flipped sign": -1.0, "lost factor of 2": 0.5, "dropped term": 0.0}
ROW_OPERATIONS = ("pull", "add_scaled", "move", "store")  # their last argument is the amount

# Each function, with what in it is no part of a gradient: names, and its results by position.
GRADIENTS = {
    model: import_module(f"tests.{folder}.gradient_code").GRADIENTS
    for model, folder in {"mtne": "mtne", "bidne": "bidne", "forecaster": "forecast"}.items()
}
# Only the sign of the hinge's loss reaches the gradient, so halving all of it changes nothing.
HARMLESS = {"lost factor of 2: bidne.loss:hinge: xi * g * d + gamma"}


class Mutator(ast.NodeTransformer):
    """Wraps terms in `_term(number, value)`, and stands behind that name."""

    def __init__(self):
        self.sites = []
        self.reached, self.real = set(), set()  # the sites that ran, and those that gave floats
        self.broken, self.factor = None, 1.0

    def __call__(self, site, value):
        self.reached.add(site)
        if not isinstance(value, float | np.floating | np.ndarray):
            return value
        if np.asarray(value).dtype.kind != "f":
            return value
        self.real.add(site)
        return value * self.factor if site == self.broken else value

    def instrument(self, path, spared):
        function = resolve_name(f"tne_numba.{path}")
        self.path, self.spared = path, spared.split()
        tree = self.visit(ast.parse(textwrap.dedent(inspect.getsource(function))))
        flags = __future__.annotations.compiler_flag
        module = compile(ast.fix_missing_locations(tree), path, "exec", flags)
        function.__code__ = next(c for c in module.co_consts if isinstance(c, CodeType))
        function.__globals__["_term"] = self

    def wrap(self, node):
        if ast.unparse(node) in self.spared or ast.unparse(node).startswith("ZERO"):
            return node
        self.sites.append(f"{self.path}: {ast.unparse(node)}")
        site = ast.Constant(len(self.sites) - 1)
        return ast.Call(ast.Name("_term", ast.Load()), [site, self.visit(node)], [])

    def whole(self, node):
        """Wrap a result that is computed here, rather than looked up or passed on."""
        if isinstance(node, ast.Tuple):
            node.elts = [self.whole(part) for part in node.elts]
            return node
        if isinstance(node, ast.IfExp):
            node.body, node.orelse = self.whole(node.body), self.whole(node.orelse)
            return node
        computed = any(isinstance(part, ast.BinOp | ast.UnaryOp) for part in ast.walk(node))
        return self.wrap(node) if computed else node

    def is_spared(self, target):
        return ast.unparse(target).partition("[")[0] in self.spared

    def visit_Assign(self, node):
        target, value = node.targets[0], node.value
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            pairs = zip(target.elts, value.elts, strict=True)
            value.elts = [part if self.is_spared(to) else self.whole(part) for to, part in pairs]
        elif not self.is_spared(target):
            node.value = self.whole(value)
        return node

    def visit_AugAssign(self, node):
        if not self.is_spared(node.target):
            node.value = self.wrap(node.value)
        return node

    def visit_Return(self, node):
        if isinstance(node.value, ast.Tuple):
            results = enumerate(node.value.elts)
            node.value.elts = [r if str(k) in self.spared else self.whole(r) for k, r in results]
        elif node.value is not None and "0" not in self.spared:
            node.value = self.whole(node.value)
        return node

    def visit_Expr(self, node):
        call = node.value
        if isinstance(call, ast.Call) and any(w in ast.unparse(call.func) for w in ROW_OPERATIONS):
            call.args[-1] = self.wrap(call.args[-1])
            return node
        return self.generic_visit(node)

    def visit_BinOp(self, node):
        if not isinstance(node.op, ast.Add | ast.Sub):
            return self.generic_visit(node)
        return ast.BinOp(self.wrap(node.left), node.op, self.wrap(node.right))

    def visit_Subscript(self, node):
        return node

    visit_Compare = visit_Subscript


def fails(case, numeric):
    try:
        analytic = case.analytic()
    except (ArithmeticError, ValueError):
        return True
    return not all(GradientCheck(analytic[name], numeric[name]) for name in numeric)


def hunt(model, mutator):
    """How many mutants of the model there are, and which of them pass all its cases."""
    first = len(mutator.sites)
    for path, spared in GRADIENTS[model].items():
        mutator.instrument(path, spared)
    witnesses, ran = defaultdict(list), set()
    for case in cases(model):
        mutator.reached, mutator.real, numeric = set(), set(), case.numeric()
        assert not fails(case, numeric), f"{model}, {case.term} fails with no mutation"
        ran |= mutator.reached
        for site in mutator.real:
            witnesses[site].append((case, numeric))
    sites = range(first, len(mutator.sites))
    missed = [f"never run: {mutator.sites[site]}" for site in sites if site not in ran]
    sites = [site for site in sites if site in witnesses]
    for mutator.broken in sites:
        for fault, mutator.factor in FAULTS.items():
            if not any(fails(*witness) for witness in witnesses[mutator.broken]):
                missed.append(f"{fault}: {mutator.sites[mutator.broken]}")
    mutator.broken = None
    return {"mutants": len(FAULTS) * len(sites), "missed": sorted(set(missed) - HARMLESS)}


if __name__ == "__main__":
    mutator = Mutator()
    with np.errstate(all="ignore"):  # hashing overflows on purpose, and mutants by accident
        print(json.dumps({model: hunt(model, mutator) for model in sys.argv[1:]}, indent=1))
