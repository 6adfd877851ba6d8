import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from skill_sources import ONTO, PARK, USE, vouch, write
from staging import two_blocks

from caprig.cap.certify import attempt
from caprig.cap.certify.attempt import CertificateAttempt, Claim
from caprig.cap.certify.certificate import Origin
from caprig.cap.certify.verify import CertificateError, verify
from caprig.cap.deploy.refusal import NotRunError
from caprig.cap.envs.program import ProgramEnv
from caprig.cap.library.admission import admit
from caprig.cap.library.examination import Rules
from caprig.cap.library.folder import find_library
from caprig.cap.rehearsal.episode import Episode, play
from caprig.cap.rehearsal.run_folder import POLICY, save
from caprig.cap.rehearsal.setup import Setup

ON = 'is_at("red block", on("blue block"))'
BODY, PROMISE = "put(obj, on(base))", "is_at(obj, on(base))"
QUICK = ("--scene", "two.yaml", "--jobs", "1", "--seeds", "5")
slow = pytest.mark.slow


def test_a_dropped_file_runs_and_is_not_offered(caprig):
    write(m=ONTO)
    ran = caprig("run", "policy.py", *QUICK[:4], "--seeds", "1", "--goal", ON, program=USE)
    assert ran.code == 0
    assert "Unverified skill: mount" in caprig("check", "policy.py").out
    assert caprig("skills", "--json").json["skills"][0]["status"] == "unverified"
    assert "Did you mean" in caprig("skills", "show", "muont").err
    assert "mount" not in caprig("prompt", "tidy up", "--scene", "two.yaml").out


def test_the_program_environment_offers_and_runs_skills(caprig):
    write(Path("elsewhere"), m=ONTO)
    vouch("mount", Path("elsewhere"))
    Path("task.yaml").write_text(f"goal: {ON}\n{Path('two.yaml').read_text()}")
    env = ProgramEnv("task.yaml", skills="elsewhere")
    assert "def mount" in env.reset(seed=5000)[0]
    assert env.step(USE)[1] == 1


@slow
def test_a_draft_is_admitted_verified_again_removed_and_restored(caprig):
    Path("draft.py").write_text(ONTO + 'mount("red block", "blue block")\n')
    (added,) = caprig("skills", "add", "draft.py", *QUICK, "--json").json["skills"]
    calls = {trial["call"] for trial in added["evidence"]["trials"]}
    assert (added["passed"], len(calls) > 2) == (True, True)
    assert not any("red block" in call or "blue block" in call for call in calls)
    assert "def mount" in caprig("prompt", "tidy up", "--scene", "two.yaml").out
    write(mount=ONTO.replace(BODY, 'put(obj, beside(base, "left"))'))
    refused = caprig("skills", "verify", "--jobs", "1", "--seeds", "5", "--json")
    (result,) = refused.json["skills"]
    replayed = caprig(*shlex.split(result["replay"])[1:], "--json", "--out", "out").json["skills"][0]
    assert (refused.code, replayed["reason"] in result["reason"]) == (1, True)
    trial = f"out/mount-{result['seed']}/trial"
    again = caprig(
        "run",
        f"{trial}.py",
        "--scene",
        f"{trial}.yaml",
        "--first-seed",
        str(result["seed"]),
        "--seeds",
        "1",
        "--json",
    )
    assert again.json["episodes"][0]["objects"] == replayed["episode"]["objects"]
    assert caprig("skills", "remove", "mount").code == 0
    assert caprig("skills", "--json").json["skills"] == []


@slow
@pytest.mark.sample(0)
def test_a_skill_is_tried_in_the_state_it_was_used_in_and_brings_those_it_uses(caprig, cell):
    lower = ONTO.replace("mount", "lower").replace(BODY, "check(holding(obj))\n    place(on(base))")
    outer = ONTO.replace(BODY, "pick(obj)\n    lower(obj, base)")
    program = f'{lower}{outer}mount("red block", "blue block")\n'
    result = admit(program, Setup(two_blocks(), cell), rules=Rules(5, 5000))
    assert [(one.skill, one.reason) for one in (*result.before, result)] == [("lower", None), ("mount", None)]
    assert result.before[0].evidence.usages[0].held == "red block"
    assert "from my_skills import lower" in Path("my_skills/mount.py").read_text()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (BODY, 'put("red block", on(base))', "the name 'red block' written into it"),
        (BODY, "pass", "It does nothing"),
        ("base: Object", "base", "Give base a type"),
        pytest.param(PROMISE, 'is_at("red block", on(base))', "the name 'red block'", marks=slow),
        pytest.param(BODY, "put(obj, at((0.5, 0.1)))", "trials failed", marks=slow),
        pytest.param(PROMISE, "holding(obj) | ~holding(obj)", "already held", marks=slow),
    ],
)
def test_what_proves_nothing_is_refused(caprig, cell, old, new, words):
    result = admit(ONTO.replace(old, new), Setup(two_blocks(), cell), rules=Rules(5, 5000))
    assert words in result.reason
    assert result.case is None or f"Seed {result.seed}" in result.reason
    assert not Path("my_skills").exists()


def test_a_certificate_follows_the_skills_that_it_uses(caprig, cell, monkeypatch):
    setup = Setup(two_blocks(), cell, ON, library=write(m=ONTO))
    with pytest.raises(NotRunError, match="mount is not one"):
        CertificateAttempt(USE, setup, Claim(), Origin())
    vouch("mount")
    won = lambda self, source, seeds: (Episode(seed, True, "pass", 1.0, None) for seed in seeds)  # noqa: E731
    monkeypatch.setattr(attempt.Rehearser, "episodes", won)
    earned = CertificateAttempt(USE, setup, Claim(), Origin())
    earned.run(1, lambda episodes, *_: episodes)
    save(Path("out"), {POLICY: USE, **earned.files()})
    write(m=PARK + ONTO)
    verify(Path("out"))
    write(m=ONTO + "    home()\n")
    with pytest.raises(CertificateError, match=r"skills that it uses from m\.py"):
        verify(Path("out"))
    shutil.rmtree("my_skills")
    certified = verify(Path("out"))
    assert play(certified.source, certified.setup, 5000)[0].success
    assert play(USE, replace(setup, library=find_library()), 5000)[0].failure.line == 1
    write(Path("out/certified/my_skills"), m=ONTO + "    home()\n")
    with pytest.raises(CertificateError, match="skills that it uses"):
        verify(Path("out"))
