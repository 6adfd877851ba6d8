import ast

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import ScriptedServer, code
from staging import block

from caprig import cap
from caprig.cap.library.declaration import declarations_in
from caprig.cap.library.generalising import as_skill
from caprig.cap.models.choose import open_model
from caprig.cap.models.interface import Offered, Seen, Solved, Task
from caprig.cap.repair import loop
from caprig.cap.repair.rewriting import is_embedded
from caprig.cap.repair.teaching import SkillWriter

ON = 'is_at("red block", on("blue block"))'
SKILL = '''\
TOL = 0.01


@skill(lambda a, b: is_at(a, on(b), tol=TOL))
def perch(a: Object, b: Object) -> None:
    """Put a on b."""
    say(b.name)


perch(find("red block"), find("blue block"))'''


def seen(name, kind):
    return Seen(name, kind, "red", (0.04, 0.04, 0.04), (0.5, 0.0, 0.02))


def test_only_the_skill_that_was_asked_for_is_rehearsed_and_its_promise_stays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loop, "PRACTICE_SEEDS", loop.PRACTICE_SEEDS[:1])
    (tmp_path / "two.yaml").write_text(yaml.safe_dump({"objects": [block("red"), block("blue")]}))
    working = SKILL.replace("say(b.name)", "put(a, on(b))")
    drafts = {
        'put("red block", on("blue block"))': "must define perch()",
        working.replace('"""Put a on b."""', "pass"): "no docstring",
        working.rpartition("\n")[0]: "must call perch()",
        working.replace("put(a,", 'put("red block",'): "'red block' written into it",
        SKILL: "rehearsals failed",
        working.replace("0.01", "0.5"): "perch()'s TOL = 0.01",
        working.replace(", tol=TOL", ""): "perch()'s ensures=",
    }
    with ScriptedServer(*map(code, [*drafts, working])) as server:
        bench = cap.Bench("two.yaml", seeds=1, first_seed=5000, base_url=server.url)
        taught = bench.teach("perch", "put the red block on the blue block", goal=ON, rounds=8)
    assert taught.passed and taught.source == f"{working}\n" and taught.goal == ON
    for attempt, cause in zip(taught.attempts, drafts.values(), strict=True):
        assert cause in attempt.report and cause in server.requests[-1].text
    assert "Attempt 8" in repr(taught) and bench.repair(taught) is taught


def test_a_skill_that_is_taught_again_is_not_offered():
    offered = tuple(Offered(name, f"def {name}(): ...", "", ()) for name in ("pack", "perch"))
    task = Task("go", (), skills=offered, examples=(Solved("again", "pack()", ()),))
    with ScriptedServer(code(ON), code(SKILL)) as server:
        writer = SkillWriter(open_model(None, server.url), "pack")
        writer.write_goal(task, [])
        writer.write_program(task, [])
    assert all("perch()" in one.text and "pack()" not in one.text for one in server.requests)


def test_the_embedded_model_is_known_through_a_skill_writer():
    """It cannot patch a line, so repair mends its names itself."""
    with ScriptedServer() as server:
        assert not is_embedded(SkillWriter(open_model(None, server.url), "pack"))
    assert is_embedded(SkillWriter(open_model("local", None), "pack"))


def test_a_program_becomes_a_skill_over_the_objects_that_it_names():
    objects = (
        seen("bowl", "bowl"),
        seen("blue block", "block"),
        seen("red block", "block"),
        seen("can", "can"),
    )
    goal = f'[promised(my_skills.tip, "bowl"), {ON}] + [upright(c) for c in find_all("can")]'
    task = Task("put the Red Block on the blue block, and tip the bowl", objects, goal=goal)
    program = 'from my_skills import tip\n\nput(find("red block"), on("blue block"))\ntip("bowl")\n'
    assert as_skill(program, task, "serve") == (
        "from my_skills import tip\n\n\n"
        "@skill(ensures=lambda block_1, block_2, bowl: [promised(tip, bowl), is_at(block_1, on(block_2))] + "
        "[upright(c) for c in find_all('can')])\n"
        "def serve(block_1: Object, block_2: Object, bowl: Object) -> None:\n"
        '    """Put block_1 on block_2, and tip bowl."""\n'
        "    put(block_1, on(block_2))\n"
        "    tip(bowl)\n\n\n"
        'serve(find("red block"), find("blue block"), find("bowl"))\n'
    )


@given(st.text(min_size=1), st.text(min_size=1), st.text() | st.sampled_from(["class", "put", "list"]))
def test_any_words_stay_text(instruction, name, kind):
    task = Task(instruction, (seen(name, kind),), goal=f"holding({name!r})")
    source = as_skill(f"pick({name!r})", task, "lift")
    assert len(declarations_in(source)["lift"].parameters) == 1
    _, call = ast.parse(source).body
    assert call.value.args[0].args[0].value == name


@pytest.mark.model
def test_the_embedded_model_is_taught_a_skill(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(loop, "PRACTICE_SEEDS", loop.PRACTICE_SEEDS[:1])
    taught = cap.Bench(seeds=1, first_seed=5000).teach("stow", "put the red block in the green bowl")
    assert taught.passed and "def stow(block: Object, bowl: Object)" in taught.source
    assert "caprig makes the skill from its program" in repr(taught)
