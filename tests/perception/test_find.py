"""Finding an object by description."""

import argparse
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caprig.cap.cli.perception.perceive import run
from caprig.monitors.detectors import owl
from caprig.monitors.detectors.overview import Overview
from caprig.monitors.detectors.phrases import Phrase, read_phrase
from caprig.monitors.perception.detect import detect
from caprig.robot.errors import InputError, ServiceError

REAL = Path(__file__).resolve().parents[3] / "shared" / "rgbd"
needs_owl = pytest.mark.skipif(not owl.find_spec("transformers"), reason="the owl extra is absent")
SCENE = (
    {"name": "red ball", "shape": "sphere", "size": 0.06, "position": [0.5, 0.12]},
    {"name": "green bowl", "shape": "bowl", "size": [0.15, 0.15, 0.05], "position": [0.5, -0.1]},
    {"name": "red block", "shape": "box", "size": 0.035, "on_top_of": "green bowl"},
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The  Mustard bottle.", Phrase("mustard bottle", (), 0)),
        ("a big dark blue mug", Phrase("mug", ("blue",), 1)),
        ("small red and grey can", Phrase("can", ("red", "gray"), -1)),
        ("the orange", Phrase("orange", (), 0)),
        ("the orange juice", Phrase("orange juice", (), 0)),
        ("the jar with a red lid", Phrase("jar with a red lid", (), 0)),
    ],
)
def test_colours_and_size_are_read_from_a_phrase(text, expected):
    assert read_phrase(text) == expected


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["the", "red", "and", "dark", "of", "big", "mug"]) | st.text(), max_size=6))
def test_any_text_has_a_subject_or_is_refused(words):
    try:
        assert read_phrase(" ".join(words)).subject
    except InputError as error:
        assert "describes nothing" in str(error) or "at most" in str(error)


@pytest.mark.parametrize(
    ("pixel", "suits", "suits_not"),
    [((200, 30, 30), "red", "blue"), ((95, 110, 88), "green", "red"), ((14, 20, 30), "dark", "white")],
)
def test_colour_words_are_checked_against_pixels(pixel, suits, suits_not):
    pixels = np.full((50, 3), pixel, np.uint8)
    assert read_phrase(f"{suits} mug").suits(pixels)
    assert not read_phrase(f"{suits_not} mug").suits(pixels)


def test_an_overview_gives_each_object_its_pixels_and_tells_colour_and_size_without_the_model(shoot):
    shot = shoot(*SCENE)
    overview = Overview(
        shot.frame,
        {one.part.name: one.hypothesis for one, _ in detect(shot.frame, shot.catalogue, shot.within)},
    )
    for name, mask in overview.masks().items():
        assert (mask & shot.showing(name)).sum() > 0.7 * (mask | shot.showing(name)).sum()
    assert set(overview.finder.find("the red thing").matches) == {"red ball", "red block"}
    assert overview.finder.find("the small red thing").matches == ("red block",)
    assert overview.finder.find("the blue thing").matches == ()


def test_a_missing_extra_answers_with_its_install_command(monkeypatch):
    monkeypatch.setattr(owl, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*'transformers<"):
        run(argparse.Namespace(color="c", depth="d", camera="k", labels=None, find=["the mug"]))


def test_a_hub_that_fails_is_one_message(monkeypatch):
    def refuse(*_):
        raise ConnectionError("No route.\nMore.")

    monkeypatch.setattr(owl, "find_spec", lambda name: True)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(ServiceError, match=r"Cannot download google/owlvit.*No route\.$"):
        owl.OwlViT()


@pytest.mark.model
@needs_owl
@pytest.mark.sample(0)
def test_one_pass_gives_what_the_library_gives(shoot):
    import torch

    model, image = owl.owl_vit(), np.ascontiguousarray(shoot(*SCENE).frame.color[:, 40:280])
    phrases = ["a photo of a ball", "bowl"]
    found = model.proposals(image)
    pixels = np.asarray(owl.Image.fromarray(image).resize((768, 768), owl.Image.Resampling.BICUBIC)) / 255
    pixels = torch.from_numpy(np.float32((pixels - owl._MEAN) / owl._DEVIATION)).permute(2, 0, 1)[None]
    theirs = model._model(**model._tokenizer(phrases, padding=True, return_tensors="pt"), pixel_values=pixels)
    assert found.odds(model.meanings(phrases)) == pytest.approx(theirs.logits[0].numpy(), abs=0.01)


@pytest.mark.model
@needs_owl
@pytest.mark.skipif(not REAL.is_dir(), reason="the real frames are absent")
def test_real_objects_are_found_and_absent_ones_are_not(tmp_path, capsys):
    present, absent = ["mustard bottle", "cracker box", "green bowl"], ["banana", "yellow bowl"]
    images = {kind: REAL / f"000002-{kind}.png" for kind in ("color", "depth")}
    phrases, labels = [f"the {words}" for words in present + absent], tmp_path / "labels.png"
    run(argparse.Namespace(**images, camera=REAL / "camera.yaml", labels=labels, json=True, find=phrases))
    found, image = json.loads(capsys.readouterr().out)["found"], np.asarray(owl.Image.open(labels))
    spots = json.loads((REAL / "objects.json").read_text())["000002"]
    expected = [int(image[spots[words][1], spots[words][0]]) for words in present]
    assert [one["object"] for one in found] == [*expected, None, None]
    assert "not in view" in found[-1]["message"] and "bowl)" in found[-1]["message"]
