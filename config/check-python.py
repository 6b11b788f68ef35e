"""Prints what is plainly wrong with the Python source on standard input, as JSON, without running it."""
import builtins
import json
import symtable
import sys


def inner_scopes(table):
    for child in table.get_children():
        yield child
        yield from inner_scopes(child)


def problems(source):
    try:
        compile(source, "source", "exec", dont_inherit=True)
    except SyntaxError as error:
        return [{"text": f"syntax error at line {error.lineno}: {error.msg}: {(error.text or '').strip()[:120]}"}]
    if "import *" in source or "globals()" in source:
        return []
    top = symtable.symtable(source, "source", "exec")
    # Each look-up scans the scope's definitions, so looking those up too would take quadratic time.
    defined = {child.get_name() for child in top.get_children()}
    symbols = [top.lookup(name) for name in top.get_identifiers() - defined]
    symbols += [symbol for scope in inner_scopes(top) for symbol in scope.get_symbols() if symbol.is_global()]
    defined |= {s.get_name() for s in symbols if s.is_assigned() or s.is_imported() or s.is_namespace()}
    used = {s.get_name() for s in symbols if s.is_referenced()}
    missing = sorted(name for name in used - defined if not name.startswith("__") and not hasattr(builtins, name))
    modules = getattr(sys, "stdlib_module_names", ())
    return [
        {"text": f"{name} is not imported", "module": name}
        if name in modules
        else {"text": f"{name} is not defined", "unknown": name}
        for name in missing
    ]


print(json.dumps(problems(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))))
