"""What to say when a part of caprig needs a library that is optional."""

from caprig.robot.errors import InputError

_LIBRARIES = {"gym": "Gymnasium", "owl": "OWL-ViT", "pybullet": "PyBullet", "ray": "Ray"}


def missing_extra(purpose: str, extra: str) -> InputError:
    return InputError(f"{purpose} needs {_LIBRARIES[extra]}: pip install 'caprig[{extra}]'")
