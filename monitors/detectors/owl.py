"""OWL-ViT (Minderer et al., 2022), run so that one pass over an image serves any number of phrases."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from caprig.robot.errors import ServiceError
from caprig.robot.extras import missing_extra
from caprig.robot.geometry.transforms import Array

REPOSITORY = "google/owlvit-base-patch32"
_FILES = ("config.json", "vocab.json", "merges.txt", "tokenizer_config.json", "model.safetensors")
# CLIP's normalisation of red, green and blue.
_MEAN = np.array([0.48145466, 0.4578275, 0.40821073], np.float32)
_DEVIATION = np.array([0.26862954, 0.26130258, 0.27577711], np.float32)
_MAX_TOKENS = 16


@dataclass(frozen=True, eq=False)
class Proposals:
    """One row for each box that the detector proposes in an image."""

    boxes: Array
    """Left, top, right and bottom, as shares of the image."""
    weights: Array
    biases: Array

    def odds(self, meanings: Array) -> Array:
        """(boxes, phrases): the log odds that the box shows what the phrase means."""
        odds: Array = self.weights @ meanings.T + self.biases[:, None]
        return odds


class OwlViT:
    def __init__(self) -> None:
        require_installed()
        folder = _downloaded()
        from transformers import CLIPTokenizer, OwlViTForObjectDetection, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self._tokenizer = CLIPTokenizer.from_pretrained(folder)
        self._model = OwlViTForObjectDetection.from_pretrained(folder).eval().requires_grad_(False)
        self._meanings: dict[str, Array] = {}

    def proposals(self, image: NDArray[np.uint8]) -> Proposals:
        """For a square RGB image."""
        import torch

        model, side = self._model, self._model.config.vision_config.image_size
        resized = np.asarray(
            Image.fromarray(image).resize((side, side), Image.Resampling.BICUBIC), np.float32
        )
        pixels = torch.from_numpy((resized / 255 - _MEAN) / _DEVIATION).permute(2, 0, 1)[None]
        grid = model.image_embedder(pixels)[0]
        features, head = grid.flatten(1, 2), model.class_head
        centres, sizes = np.split(model.box_predictor(features, grid)[0].numpy(), 2, axis=1)
        looks = torch.nn.functional.normalize(head.dense0(features[0]), dim=1)
        scale = head.elu(head.logit_scale(features[0])) + 1
        boxes = np.hstack([centres - sizes / 2, centres + sizes / 2])
        return Proposals(
            boxes, (looks * scale).numpy(), (head.logit_shift(features[0]) * scale)[:, 0].numpy()
        )

    def meanings(self, phrases: Sequence[str]) -> Array:
        """A unit vector for each."""
        if new := [phrase for phrase in dict.fromkeys(phrases) if phrase not in self._meanings]:
            tokens = self._tokenizer(
                new, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
            )
            text = self._model.owlvit.text_model(tokens["input_ids"], attention_mask=tokens["attention_mask"])
            vectors = self._model.owlvit.text_projection(text.pooler_output).numpy()
            self._meanings.update(
                zip(new, vectors / np.linalg.norm(vectors, axis=1, keepdims=True), strict=True)
            )
        return np.array([self._meanings[phrase] for phrase in phrases])


@cache
def owl_vit() -> OwlViT:
    """Loaded once in a process."""
    return OwlViT()


def require_installed() -> None:
    if not (find_spec("torch") and find_spec("transformers")):
        raise missing_extra("Finding objects by description", "owl")


def _downloaded() -> Path:
    """The model's folder in Hugging Face's cache. Once it is complete, the hub is not asked again."""
    from httpx2 import HTTPError
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        paths = [
            found
            if isinstance(found := try_to_load_from_cache(REPOSITORY, name), str)
            else hf_hub_download(REPOSITORY, name)
            for name in _FILES
        ]
    except (HTTPError, errors.XetDownloadError, OSError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ServiceError(f"Cannot download {REPOSITORY} (0.6 GB): {cause}") from error
    return Path(paths[-1]).parent
