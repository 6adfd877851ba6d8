import pytest

from caprig.cap.library.declaration import declarations_in


@pytest.mark.parametrize(
    ("parameter", "choices"),
    [
        ("x: Literal['left', 'right']", ["left", "right"]),
        ("x: typing.Literal['left']", ["left"]),
        ("x: Literal[-1, 1]", [-1, 1]),
        ("x: \"Literal['left', 'right']\"", ["left", "right"]),
        ("x: Literal['left'] | None = None", ["left", None]),
        ("x: list[Literal['left', 'right']]", []),
        ("*x: Literal['left', 'right']", []),
        ("x: Literal[Side.LEFT]", []),
        ("x: 'Literal[1'", []),
        ("x: str", []),
    ],
)
def test_a_trial_chooses_only_among_values_that_the_parameter_takes(parameter, choices):
    (found,) = declarations_in(f"@skill(ensures=promise)\ndef act({parameter}): ...")["act"].parameters
    assert found.choices == choices
