import ast
import inspect

from caprig import skills
from caprig.cap.program.checks.skills import parameters_of
from caprig.cap.program.reference import api_reference


def test_it_is_python_and_declares_the_whole_api():
    body = ast.parse(api_reference()).body
    declared = {node.name: node for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    assert sorted(declared) == sorted(skills.__all__)
    for name, node in declared.items():
        real = getattr(skills, name)
        assert ast.get_docstring(node).split() == real.__doc__.split()
        if isinstance(node, ast.FunctionDef):
            assert [arg.arg for arg in parameters_of(node.args)] == list(inspect.signature(real).parameters)


def test_it_shows_attributes_but_nothing_private():
    assert "    position: np.ndarray" in api_reference()
    assert "_data" not in api_reference()
