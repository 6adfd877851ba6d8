import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import ScriptedServer, code
from staging import block

from caprig import cap
from caprig.cap.cli.main import main
from caprig.cap.notebook.magic import is_program, read_line
from caprig.cap.notebook.options import NAMES, taken_by
from caprig.cap.repair import loop

ON = 'is_at("red block", on("blue block"))'
PUT = 'put("red block", on("blue block"))'


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loop, "PRACTICE_SEEDS", loop.PRACTICE_SEEDS[:1])
    Path("two.yaml").write_text(yaml.safe_dump({"objects": [block("red"), block("blue")]}))
    return cap.Bench("two.yaml", seeds=1, first_seed=5000)


def test_importing_loads_nothing():
    probe = (
        "import sys; from caprig import cap; print([m for m in sys.modules if m.startswith('caprig.cap.')])"
    )
    assert subprocess.check_output([sys.executable, "-c", probe], text=True) == "[]\n"


def test_every_export_resolves_and_hides_no_subpackage():
    assert all(isinstance(getattr(cap, name), type) for name in cap.__all__)
    assert not set(cap.__all__) & {path.stem for path in Path(cap.__file__).parent.iterdir()}


def test_every_option_is_some_commands():
    assert set(NAMES) == {*taken_by("run"), *taken_by("solve")}


def test_a_run_is_the_commands_run(bench, capsys):
    run = bench.run(PUT, goal=ON)
    assert run.passed and run.rate.successes == 1 and "Success: 1 of 1" in repr(run)
    folder = run.save("saved")
    assert capsys.readouterr() == ("", "")
    options = ["--scene", "two.yaml", "--goal", ON, "--seeds", "1", "--first-seed", "5000", "--json"]
    assert main(["run", "saved/policy.py", *options]) == 0
    assert capsys.readouterr().out == (folder / "result.json").read_text()


def test_a_refused_program_is_a_result(bench):
    check = bench.check('home()\npick("<b>purple</b>")')
    assert not check.passed and check.diagnostics[0].line == 2
    assert "&lt;b&gt;purple" in check._repr_html_() and "<b>" not in check._repr_html_()
    run = bench.run("pick(")
    assert not run.passed and run.rate is None and "refused" in repr(run)
    with pytest.raises(cap.InputError, match="no run to save"):
        run.save("saved")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda bench: cap.Bench("defualt"), "Did you mean 'default'"),
        (lambda bench: cap.Bench(seeds=0), "--seeds: expected a whole number"),
        (lambda bench: cap.Bench(out="runs"), "no option 'out'"),
        (lambda bench: bench.run(PUT, sedes=3), "Did you mean 'seeds'"),
        (lambda bench: bench.run(PUT, rounds=3), r"run\(\) has no option 'rounds'"),
        (lambda bench: bench.run(PUT, seeds=[3]), "not as list"),
        (lambda bench: bench.run(PUT, no_catalogue="no"), "True or False"),
        (lambda bench: bench.run(PUT, out="two.yaml/run"), "not a folder"),
        (lambda bench: bench.run("missing.py"), "missing.py"),
        (lambda bench: bench.run(" \n"), "empty"),
        (lambda bench: bench.run(None), "not NoneType"),
        (lambda bench: bench.look(-1), "whole number"),
        (lambda bench: bench.solve(""), "Give an instruction"),
        (lambda bench: bench.solve(["go"]), "not list"),
        (lambda bench: bench.solve("go", rounds=0), "asks no model"),
        (lambda bench: bench.teach("put the block down"), "a Python name"),
        (lambda bench: bench.teach("stack", "stack them"), "belongs to the API"),
        (lambda bench: bench.save_skill(PUT), "no skill in it"),
        (lambda bench: bench.certify(PUT, min_success=1), "under 1"),
    ],
)
def test_bad_input_names_its_cause(bench, call, cause):
    with pytest.raises(cap.InputError, match=cause) as raised:
        call(bench)
    assert raised.value._render_traceback_() == [f"InputError: {raised.value}"]


def test_a_refusal_can_be_passed_along(bench):
    with ScriptedServer(code('refuse("no <cup>")'), code('refuse("still none")')) as server:
        draft = bench.teach("tip_out", "pour the cup", base_url=server.url)
        again = bench.repair(draft)
    assert not draft.passed and draft.source is None and "no &lt;cup&gt;" in draft._repr_html_()
    assert "still none" in again.reason and "pour the cup" in server.requests[1].text
    assert "has not passed" in bench.save_skill(again).reason and not bench.skills()
    assert json.loads((draft.save("saved") / "result.json").read_text())["solved"] is False


@pytest.mark.slow
def test_a_result_brings_its_scene_and_goal_to_a_certificate(bench, monkeypatch):
    monkeypatch.setattr("caprig.cap.certify.sampling.CROSS_CHECK_EPISODES", 2)
    result = cap.Bench().certify(bench.run(PUT, goal=ON), min_success=0.1, confidence=0.5, seeds=4, out="c")
    document = json.loads(Path("c/result.json").read_text())
    assert document["goal"] == ON and document["certified"] == result.passed
    assert set(document["episodes"][0]["objects"]) == {"red block", "blue block"}
    assert (
        "Attempt 1 on this program or task" in repr(result) and "episodes in mujoco" in result._repr_html_()
    )


@pytest.mark.slow
def test_workers_start_from_a_script_with_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from caprig import cap\nprint('once')\nprint(cap.Bench().run('home()', seeds=2, "
        "jobs=2).rate.successes)\n"
    )
    assert subprocess.check_output([sys.executable, script], text=True, cwd=tmp_path) == "once\n2\n"


def test_the_users_process_is_left_as_it_was(bench, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS")
    before = sys.modules["__main__"], dict(os.environ)
    bench.check("home()")
    assert (sys.modules["__main__"], dict(os.environ)) == before


@pytest.mark.parametrize(
    "cell",
    ["home()", "pick(", "for b in find_all('block'):\n  put(b", "x = 3", "if holding('a'): home()", "@skill"],
)
def test_code_is_a_program(cell):
    assert is_program(cell)


@pytest.mark.parametrize(
    "cell",
    ["tidy", "stack (all)", "put the block(s) in a bowl", "for each block:\n  put it away", "red, blue"],
)
def test_words_are_an_instruction(cell):
    assert not is_program(cell)


def test_the_magics_line():
    assert read_line(f"mine --first-seed 3 --no-catalogue --goal '{ON}' --run") == {
        "variable": "mine",
        "first_seed": "3",
        "no_catalogue": True,
        "goal": ON,
        "mode": "run",
    }


@given(
    st.lists(
        st.sampled_from(["--seeds", "--teach", "--run", "--", "-h", "x", "'", "3"]) | st.text(max_size=4)
    )
)
def test_any_line_is_read_or_refused(words):
    try:
        assert read_line(" ".join(words))["variable"].isidentifier()
    except cap.InputError as error:
        assert str(error)
