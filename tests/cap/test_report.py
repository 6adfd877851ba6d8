import itertools
import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import pytest
import yaml
from mcap.reader import make_reader
from staging import block

from caprig.cap.models.interface import Attempt
from caprig.cap.rehearsal.episode import play
from caprig.cap.rehearsal.recording import record_episode
from caprig.cap.rehearsal.run_folder import recover, save
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.report.evidence import evidence, traces
from caprig.cap.report.fragments import program_html, rates_html
from caprig.cap.report.page import Story
from caprig.cap.report.stored import read_run, setup_files
from caprig.robot.model.cell import load_cell
from caprig.sim.scene.scene import Scene, load_scene

MARKUP = "</script><img src=x onerror=alert(1)>"
PROGRAM = f"""height = 0.3
move_to((0.45, 0.1, height))
say({MARKUP!r})
move_to((0.45, -0.1, height))
check(is_at("red block", on("blue block")))
"""
TETRAHEDRON = "v 0 0 0\nv .05 0 0\nv 0 .05 0\nv 0 0 .05\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.fixture(scope="module")
def recording():
    scene = Scene.model_validate({"objects": [block("red"), block("blue")]})
    return record_episode(PROGRAM, Setup(scene, load_cell("built_in")), 5000)


@pytest.fixture
def folder(recording, tmp_path):
    episode, _ = play(PROGRAM, recording.setup, 5000)
    save(tmp_path / "first", {**setup_files(PROGRAM, recording.setup, []), **traces([episode])})
    return (tmp_path / "first").rename(tmp_path / "moved")


def test_the_signals_reach_the_peaks_of_the_trace(recording):
    peaks = {monitor: max(score for _, score in samples) for monitor, samples in recording.signals.items()}
    assert len(peaks) > 3 and len(recording.plans) >= 2
    assert dict.fromkeys(recording.episode.trace.peaks, 0.0) | peaks == recording.episode.trace.peaks


def test_fragments_keep_text_as_text(recording):
    page = program_html(PROGRAM, recording.episode) + rates_html([recording.episode])
    assert page.index("height = 0.3</div>") < page.index('data-line="2"')
    assert "0 of 1" in page and "&lt;/script&gt;" in page
    assert "<img" not in page and "<script" not in page and " id=" not in page


def test_a_moved_folder_replays_and_an_edited_trace_is_noticed(caprig, folder):
    assert caprig("replay", str(folder), "--json").json["identical"] is True
    path = folder / "traces" / "seed-5000.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"sim_seconds": 1.0}))
    result = caprig("replay", str(folder), "--json")
    assert (result.code, result.json["differences"]) == (1, ["sim_seconds"])


@pytest.mark.slow
def test_every_shipped_scene_is_read_back_equal(recording, tmp_path):
    root = Path(__file__).parents[2]
    paths = [*root.glob("examples/scenes/*.yaml"), *root.glob("cap/suite/tasks/*.yaml")]
    for path in paths:
        scene = load_scene(path)
        save(tmp_path / path.stem, setup_files("", replace(recording.setup, scene=scene), []))
        again = read_run(tmp_path / path.stem).setup.scene
        first, second = (one.for_seed(5000).model_dump() for one in (scene, again))
        for entry in (*first["objects"], *second["objects"]):
            if entry["file"] and entry["file"].is_file():
                entry["file"] = entry["file"].read_bytes()
        assert first == second, path
    assert len(paths) > 10


def test_variables_and_meshes_outlive_the_scene_file(recording, tmp_path):
    (mesh := tmp_path / "part.obj").write_text(TETRAHEDRON)
    objects = [{"name": "$color block", "shape": "box", "size": 0.04}]
    objects.append({"name": "grey wedge", "shape": "mesh", "file": "part.obj"})
    document = {"variables": {"color": ["red", "green", "blue"]}, "objects": objects}
    (path := tmp_path / "scene.yaml").write_text(yaml.safe_dump(document))
    setup = replace(recording.setup, scene=load_scene(str(path)))
    names = [setup.for_seed(seed).scene.objects[0].name for seed in range(8)]
    save(tmp_path / "run", setup_files("", setup, []))
    mesh.unlink()
    again = read_run((tmp_path / "run").rename(tmp_path / "moved")).setup
    assert [again.for_seed(seed).scene.objects[0].name for seed in range(8)] == names
    assert len(set(names)) > 1 and again.scene.objects[1].file.read_text() == TETRAHEDRON


@pytest.mark.parametrize(
    ("text", "words"),
    [("{", "damaged"), ("[]", "not written by"), ('{"version": 2}', "Upgrade"), ('{"version": 1}', "scene")],
)
def test_a_bad_folder_gets_one_message(caprig, text, words):
    Path("setup.json").write_text(text)
    result = caprig("replay", ".")
    assert result.code == 2 and words in result.err


def test_the_viewer_needs_a_display(caprig, folder, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("sys.platform", "linux")
    assert "no display" in caprig("replay", str(folder), "--viewer").err


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.mp4", "a.webm"])
def test_video_and_mcap_can_be_read(caprig, folder, recording, name):
    assert caprig("replay", str(folder), "--video", name, "--mcap", "a.mcap").code == 0
    assert sum(1 for _ in iter(cv2.VideoCapture(name).grab, False)) == round(recording.world.now() * 15) + 1
    with Path("a.mcap").open("rb") as file:
        topics = {channel.topic for channel in make_reader(file).get_summary().channels.values()}
    assert {"/joint_states", "/camera/depth", "/caprig/plan", "/caprig/log"} <= topics


@pytest.mark.parametrize("killed", [False, True])
def test_a_save_cut_short_at_any_rename_leaves_a_whole_run(tmp_path, monkeypatch, killed):
    names, rename = ("policy.py", "traces/a", "result.json"), Path.rename
    for cut in itertools.count():
        save(run := tmp_path / str(cut), dict.fromkeys(names, "old"))
        (run / ".caprig-partial-stale").mkdir()
        calls = itertools.count()

        def cutting(path, target, cut=cut, calls=calls):
            if (call := next(calls)) == cut or (killed and call > cut):
                raise KeyboardInterrupt
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "rename", cutting)
            try:
                save(run, dict.fromkeys(names, "new"))
                break
            except KeyboardInterrupt:
                pass
        if killed:
            recover(run)
        assert {(run / name).read_text() for name in names} == {"new" if cut else "old"}
        assert [path.name for path in run.glob(".*")] == [".caprig-manifest.json"]
        assert not cut or {(run / "earlier/1" / name).read_text() for name in names} == {"old"}
    assert cut > 6


@pytest.mark.browser
def test_steps_lines_and_frames_are_linked_in_a_browser(recording, tmp_path):
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium")
    attempts = [Attempt(PROGRAM.replace("0.3", "3.0"), MARKUP)]
    save(
        tmp_path,
        evidence(PROGRAM, recording.setup, [recording.episode], Story(None, None, attempts, MARKUP, [4])),
    )
    with api.sync_playwright() as driver:
        page, errors = driver.chromium.launch(executable_path=chromium).new_page(offline=True), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "report.html").as_uri())

        def shown():
            line = page.locator(".line[aria-current]").get_attribute("data-line")
            step = next(step for step in recording.steps if step.line == int(line))
            time = float(page.locator(".spectator img:visible").get_attribute("data-at"))
            assert step.start - 0.2 <= time <= step.end + 0.2
            return line

        assert shown() == "5" and "red block" in page.locator(".robot img:visible").get_attribute("alt")
        page.click(".timeline .depth0[data-line='2']")
        assert shown() == "2"
        page.click(".episode .line[data-line='4']")
        assert "-0.1" in page.inner_text(".timeline [aria-current]") and shown() == "4"
        page.press(".episode .line[data-line='2']", "Enter")
        assert shown() == "2"
        page.press(".timeline [aria-current]", "End")
        assert shown() == "5"
        assert page.inner_text(".brief >> nth=0") == MARKUP and page.inner_text("ins") == "+height = 0.3"
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not errors and not page.locator("img[src=x]").count()


def test_a_report_says_who_asked_for_what_and_reads_without_its_script(recording, tmp_path):
    scene = recording.setup.scene.model_copy(update={"instruction": "the scene's own words", "goal": "g"})
    goal = 'is_at("red block", on("blue block"))'
    setup = replace(recording.setup, scene=scene, goal=goal, goal_model="a writer", fault="block")
    source, folder = "move_to((0.45, 0.1, 0.3))\nwait(0.3)\nraise ValueError('no')\n", tmp_path / "my run"
    episode, _ = play(source, setup, 5000)
    story = Story("the given words", "a coder", suspects=[3, 1], folder=folder)
    page = evidence(source, setup, [episode], story)["report.html"]
    assert "<h1>the given words</h1>" in page and "own words" not in page
    assert "a coder" in page and "a model (a writer)" in page and "suspect 2 of 2" in page
    assert f"The fault block struck at {episode.fault.time:.2f} s" in page and "tracking (rad)" in page
    assert f"caprig replay '{folder}' --seed 5000" in page and "Spectator view" in page
    assert len(re.findall(r'<figure data-at="[\d.]+">', page)) == 2


def test_an_exception_has_its_own_time(recording):
    failed = record_episode("wait(0.3)\nraise ValueError('no')\n", recording.setup, 5000)
    assert failed.failed_at == failed.steps[0].end == pytest.approx(failed.world.now() - 0.5, abs=0.03)


def test_an_attempt_is_played_but_not_compared(caprig, folder):
    (folder / "attempts").mkdir()
    (folder / "attempts" / "1.py").write_text('refuse("no")')
    document = caprig("replay", str(folder), "--attempt", "1", "--json").json
    assert (document["identical"], document["episode"]["failure"]["kind"]) == (None, "refused")
    assert "no attempt 2" in caprig("replay", str(folder), "--attempt", "2").err


def test_an_attempt_plays_the_seed_of_its_report_unless_the_check_refuses_it(caprig, folder):
    (attempts := folder / "attempts").mkdir()
    (attempts / "1.py").write_text('refuse("no")')
    (attempts / "1.txt").write_text(
        "2 of 2 rehearsals failed. Seed 4294967297 failed at line 1 (refused): no\n"
    )
    (attempts / "2.py").write_text('home()\npick("red blok")')
    assert caprig("replay", str(folder), "--attempt", "1", "--json").json["episode"]["seed"] == 4294967297
    refused = caprig("replay", str(folder), "--attempt", "2", "--json")
    assert (refused.code, refused.json["episode"], refused.json["diagnostics"][0]["line"]) == (1, None, 2)
