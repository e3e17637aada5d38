import ast
import subprocess
import sys


def test_it_imports_only_the_standard_library(pytestconfig):
    nodes = list(ast.walk(ast.parse((pytestconfig.rootpath / "bootstrap.py").read_text())))
    names = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert "venv" in names
    assert {name.split(".")[0] for name in names} - sys.stdlib_module_names == set()


def test_it_explains_itself_with_nothing_installed(pytestconfig):
    command = [sys.executable, "-I", "-S", pytestconfig.rootpath / "bootstrap.py", "--help"]
    assert "python bootstrap.py demo" in subprocess.check_output(command, text=True)
