"""The whole loop, with the real SDK against a scripted server."""

import json
from pathlib import Path

import pytest
from scripted_server import Answer, Failure, ScriptedServer, code
from staging import ON, PUT

from caprig.cap.rehearsal import batch
from caprig.cap.repair import loop
from caprig.cap.workflows import assignment

INSTRUCTION = "put the red block on the blue block"
WRONG = f'spot = at("center")\ncheck({ON})'
RIGHT = f"{PUT}\ncheck({ON})"


@pytest.fixture
def ask(caprig, monkeypatch):
    """Runs a command against a script, with few seeds. Gives the result, requests and episodes."""
    played, play = [], batch.play
    monkeypatch.setattr(
        batch, "play", lambda source, setup, seed: played.append((source, seed)) or play(source, setup, seed)
    )
    monkeypatch.setattr(loop, "PRACTICE_SEEDS", loop.PRACTICE_SEEDS[:1])
    monkeypatch.setattr(assignment, "evidence", lambda *_: {})

    def run(script, *arguments, **options):
        with ScriptedServer(*script) as server:
            shared = ("--scene", "two.yaml", "--seeds", "2", "--out", "out", "--base-url", server.url)
            return caprig(*arguments[:2], *shared, *arguments[2:], **options), server.requests, played

    return run


def test_the_goal_is_written_first_shown_and_attributed(ask):
    result, requests, _ = ask([code(ON), code(PUT)], "solve", INSTRUCTION)
    assert result.code == 0 and Path("out/policy.py").read_text() == f"{PUT}\n"
    for words in (
        "Goal: the red block is on the blue block",
        "A model wrote this goal",
        PUT,
        "2 of 2 (100%; 95% interval 15% to 100%)",
        "40 out",
    ):
        assert words in result.out
    assert ON not in requests[0].text and ON in requests[1].text
    assert requests[0].body["messages"][0]["content"][0]["type"] == "image"


@pytest.mark.slow
def test_failures_go_back_and_the_rate_comes_from_other_seeds(ask):
    script = [code('put("red blok", on("blue block"))'), code(WRONG), code(f"# again\n{WRONG}"), code(RIGHT)]
    result, requests, played = ask(script, "solve", INSTRUCTION, "--goal", ON, "--json")
    assert result.code == 0 and "A model wrote" not in result.err
    assert "line 1" in requests[1].text and "Did you mean" in requests[1].text
    for words in (
        "line 2 (checkpoint)",
        "the red block is on the table",
        "spot = at('center')",
        "Seen at the start",
    ):
        assert words in requests[2].text
    assert "attempt 2 again" in requests[3].text
    assert {source.strip() for source, _ in played} == {WRONG, RIGHT}
    reported = {episode["seed"] for episode in result.json["episodes"]}
    assert reported == {0, 1} and not reported & {seed for source, seed in played if source.strip() == WRONG}
    assert sorted(path.name for path in Path("out/attempts").glob("*.py")) == ["1.py", "2.py", "3.py"]


@pytest.mark.slow
def test_seeds_that_a_report_used_are_not_used_for_the_rate(ask, monkeypatch):
    monkeypatch.setattr(loop, "PRACTICE_SEEDS", range(2**32, 2**32))
    result, _, _ = ask([code(WRONG), code(RIGHT)], "solve", INSTRUCTION, "--goal", ON, "--json")
    assert [episode["seed"] for episode in result.json["episodes"]] == [2, 3]


@pytest.mark.slow
def test_rounds_are_bounded_and_no_failed_program_is_left_as_the_policy(ask):
    script = [code(WRONG), code("home()"), code(PUT)]
    result, requests, _ = ask(script, "solve", INSTRUCTION, "--goal", ON, "--rounds", "2")
    assert (result.code, len(requests), Path("out/policy.py").exists()) == (1, 2, False)
    assert "Not solved" in result.out and not json.loads(Path("out/result.json").read_text())["solved"]


@pytest.mark.parametrize(
    ("script", "exit_code", "words"),
    [
        ([code('refuse("there is no mug")')], 1, "there is no mug"),
        ([code(ON), code('refuse("too vague")')], 1, "too vague"),
        ([code(ON), Answer("", "refusal")], 1, "no program"),
        ([code('holding("mug")')] * 3, 1, "--goal"),
        ([code('holding("mug")'), code(ON), code(PUT)], 0, "1 of 1"),
        ([code(ON), Answer("```python\nput(", "max_tokens"), code(PUT)], 0, "1 of 1"),
        ([code(ON), Answer("I would move the block."), code(PUT)], 0, "1 of 1"),
        ([Failure(429, headers={"retry-after": "0"}), code(ON), code(PUT)], 0, "1 of 1"),
        ([Failure(401, "bad key")], 3, "bad key"),
    ],
)
def test_each_answer_ends_with_its_exit_code(ask, script, exit_code, words):
    result, _, _ = ask(script, "solve", INSTRUCTION, "--seeds", "1")
    assert (result.code, words in result.out + result.err) == (exit_code, True)


def test_attempts_are_kept_when_the_service_fails(ask):
    result, _, _ = ask([code(WRONG), Failure(401)], "solve", INSTRUCTION, "--goal", ON, "--json")
    assert (result.code, "error" in result.json, Path("out/attempts/1.py").read_text()) == (
        3,
        True,
        f"{WRONG}\n",
    )


@pytest.mark.parametrize(
    ("instruction", "script"), [("Put the red block on the blue block.", []), ("stack them", [code(ON)])]
)
@pytest.mark.slow
def test_a_scenes_goal_goes_with_its_own_instruction(ask, instruction, script):
    Path("task.yaml").write_text(f"instruction: {INSTRUCTION}\ngoal: {ON}\n{Path('two.yaml').read_text()}")
    result, _, _ = ask([*script, code(PUT)], "solve", instruction, "--scene", "task.yaml", "--json")
    assert (result.code, result.json["goal_written_by_model"]) == (0, bool(script))


@pytest.mark.slow
def test_repair_mends_a_copy(ask):
    result, requests, _ = ask([code(RIGHT)], "repair", "policy.py", "--goal", ON, program=WRONG)
    assert (result.code, Path("policy.py").read_text(), Path("out/policy.py").read_text()) == (
        0,
        WRONG,
        f"{RIGHT}\n",
    )
    assert WRONG in requests[0].text


@pytest.mark.slow
def test_repair_asks_nothing_about_a_program_that_works(ask):
    result, requests, _ = ask([], "repair", "policy.py", "--goal", ON, program=PUT)
    assert (result.code, requests) == (0, [])


@pytest.mark.parametrize("goal", [(), ("--goal", ON)])
@pytest.mark.slow
def test_a_repair_must_keep_the_checkpoints(ask, goal):
    result, requests, played = ask([code(PUT), code(RIGHT)], "repair", "policy.py", *goal, program=WRONG)
    assert result.code == 0 and "must keep the checkpoint" in requests[1].text
    assert PUT not in {source.strip() for source, _ in played}


@pytest.mark.slow
def test_a_wrong_number_is_mended_without_asking_the_model(ask):
    program = 'X = 45  # cm, by mistake\nput("red block", at((X, 0.1)))\n'
    goal = 'is_at("red block", at((0.45, 0.1)))'
    result, requests, played = ask([], "repair", "policy.py", "--goal", goal, "--json", program=program)
    mended = program.replace("45", "0.45")
    assert (result.code, requests, Path("out/policy.py").read_text()) == (0, [], mended)
    assert (
        result.json["remedies"] == ["given", "numbers"] and Path("out/attempts/1.py").read_text() == program
    )
    seeds = [seed for source, seed in played if source == mended]
    assert seeds[0] == played[0][1] and seeds[-2:] == [0, 1]


@pytest.mark.slow
def test_remedies_go_from_a_patch_to_a_new_plan_to_a_stronger_model(ask):
    script = [
        code('put("red block", at("left side"))'),
        code('put("red block", at("right side"))'),
        code(PUT),
    ]
    options = "--goal", ON, "--rounds", "2", "--model", "small", "--stronger-model", "large", "--json"
    result, requests, _ = ask(
        script, "repair", "policy.py", *options, program='put("red block", at("center"))'
    )
    assert result.json["remedies"] == ["given", "patch", "new plan", "stronger model"]
    assert [request.body["model"] for request in requests] == ["small", "small", "large"]
    patch, plan = (request.body["messages"][-1]["content"] for request in requests[:2])
    assert [block["type"] for block in patch] == ["image", "image", "image", "text"]
    assert "at or beside line 1" in patch[-1]["text"] and "another plan" in plan[-1]["text"]


@pytest.mark.slow
def test_with_no_model_a_wrong_name_is_mended_too(ask):
    program = 'put("blue block", on("blue block"))\n'
    result, _, _ = ask([], "repair", "policy.py", "--goal", ON, "--rounds", "0", "--json", program=program)
    assert (result.json["remedies"], result.json["policy"]) == (["given", "names"], f"{PUT}\n")


@pytest.mark.slow
def test_with_no_model_misspelt_names_are_mended_in_the_checkpoints_too(ask):
    program = f"{PUT}\ncheck({ON})\n"
    misspelt = program.replace("red block", "red blokc").replace("blue block", "blue blocks")
    result, _, _ = ask([], "repair", "policy.py", "--goal", ON, "--rounds", "0", "--json", program=misspelt)
    assert (result.json["remedies"], result.json["policy"]) == (["given", "names"], program)
    result, _, _ = ask([], "repair", "policy.py", "--rounds", "0", "--json", program=misspelt)
    assert (result.code, result.json["remedies"]) == (1, ["given"])


@pytest.mark.slow
def test_no_rounds_asks_no_model(ask):
    result, requests, _ = ask([], "repair", "policy.py", "--goal", ON, "--rounds", "0", program=WRONG)
    assert (result.code, requests, Path("out/policy.py").exists()) == (1, [], False)
