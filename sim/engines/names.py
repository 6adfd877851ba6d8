"""Apart from the engines, so that `--help` need not import them."""

from typing import Literal, get_args

Engine = Literal["mujoco", "pybullet"]
ENGINES: tuple[Engine, ...] = get_args(Engine)
