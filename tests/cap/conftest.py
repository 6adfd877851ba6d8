import json
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml
from staging import block

from caprig.cap.cli.main import main


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def caprig(capsys, tmp_path, monkeypatch):
    """Runs a command in a fresh folder that has `two.yaml`, a scene of two blocks."""
    monkeypatch.chdir(tmp_path)
    Path("two.yaml").write_text(yaml.safe_dump({"objects": [block("red"), block("blue")]}))

    def run(*arguments, program=None):
        if program is not None:
            Path("policy.py").write_text(program)
        try:
            code = main(arguments)
        except SystemExit as stop:
            code = stop.code
        return Result(code, *capsys.readouterr())

    return run
