"""A camera's intrinsics, from a file as ROS, RealSense, Open3D, BOP or OpenCV writes it."""

import json
import re
from pathlib import Path
from typing import Annotated, Any, Self
from xml.etree import ElementTree

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Intrinsics
from caprig.robot.geometry.lens import RADIAL_MODELS
from caprig.robot.io.documents import explain, read_text
from caprig.robot.io.plain_yaml import YamlError, plain_yaml, without_fence

Fields = dict[str, Any]
Size = tuple[int, int]

_MOST_BYTES = 20_000_000
"""BOP has an entry for each of a scene's images."""
_MOST_TEXT = 1_000_000
_SPELLINGS = {
    "image_width": ("imagewidth", "width", "resolutionx"),
    "image_height": ("imageheight", "height", "resolutiony"),
    "camera_matrix": ("cameramatrix", "k", "camk", "intrinsicmatrix", "mtx"),
    "distortion_model": ("distortionmodel", "model", "distortion", "distorsion"),
    "distortion_coefficients": ("distortioncoefficients", "d", "coeffs", "distcoeffs", "dist"),
    "depth_scale": ("depthscale",),
    "binning_x": ("binningx",),
    "binning_y": ("binningy",),
}
_NUMBER = r"[-+]?[\d.]+(?:e[-+]?\d+)?"
_PRINTED = re.compile(r"\[ *(\d+)x(\d+) +p\[(\S+) (\S+)\] +f\[(\S+) (\S+)\] +([\w -]+) \[([^]]*)\]")
"""What printing pyrealsense2's intrinsics gives."""
_LISTED = re.compile(r'Intrinsic of "?(\w+)"? ?/? ?(\d+)x(\d+).*\n((?:[ \t]*\w[^:\n]*:.*\n?)+)')
"""One stream of `rs-enumerate-devices -c`."""
_METRES_UP_TO, _MILLIMETRES_UP_TO = 0.005, 50.0


class CameraFile(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    image_width: Annotated[int, Field(gt=0)]
    image_height: Annotated[int, Field(gt=0)]
    camera_matrix: list[float]
    distortion_model: str = "plumb_bob"
    distortion_coefficients: list[float] = []
    depth_scale: Annotated[float, Field(gt=0)] | None = None
    binning_x: Annotated[int, Field(ge=0)] = 0
    binning_y: Annotated[int, Field(ge=0)] = 0

    @property
    def intrinsics(self) -> Intrinsics:
        fx, _, cx, _, fy, cy = self.camera_matrix[:6]
        x, y = max(self.binning_x, 1), max(self.binning_y, 1)
        return Intrinsics(self.image_width // x, self.image_height // y, fx / x, fy / y, cx / x, cy / y)

    @property
    def distortion(self) -> list[float]:
        return self.distortion_coefficients if any(self.distortion_coefficients) else []

    @property
    def depth_unit(self) -> float | None:
        """In metres. RealSense gives metres, BOP millimetres and Open3D units to the metre, which for 16 bits
        of depth are far apart."""
        scale = self.depth_scale
        if scale is None or scale <= _METRES_UP_TO:
            return scale
        return scale / 1000 if scale <= _MILLIMETRES_UP_TO else 1 / scale

    @model_validator(mode="after")
    def _usable(self) -> Self:
        matrix = self.camera_matrix
        if len(matrix) != 9:
            raise ValueError(f"camera_matrix needs 9 numbers, not {len(matrix)}")
        if matrix[2] == matrix[5] == 0:
            # Open3D writes it column by column.
            self.camera_matrix = matrix = [*matrix[::3], *matrix[1::3], *matrix[2::3]]
        fx, _, cx, _, fy, cy = matrix[:6]
        centred = 0 < cx < self.image_width and 0 < cy < self.image_height
        if not centred or min(fx, fy) < self.image_width / 10:
            raise ValueError("camera_matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], in pixels of this image")
        # librealsense projects alike with each of its Brown-Conrady models, to the first order.
        model = self.distortion_model.strip().lower()
        if self.distortion and model not in RADIAL_MODELS and "conrady" not in model:
            raise ValueError(
                f"distortion_model must be {' or '.join(RADIAL_MODELS)}: rectify the images first"
            )
        if len(self.distortion) not in (0, 4, 5, 8, 12, 14):
            raise ValueError(f"distortion_coefficients needs 5 or 8 numbers, not {len(self.distortion)}")
        return self


def read_camera_file(path: Path, image: Path, size: Size) -> CameraFile:
    """The colour `image` and its width and height choose among several entries, and give a missing size."""
    fields = _parsed(path, read_text(path, _MOST_BYTES).strip(), size)
    if not isinstance(fields, dict) or not fields:
        raise InputError(f"{path} is no camera file of ROS, RealSense, Open3D, BOP or OpenCV.")
    try:
        return CameraFile.model_validate(_in_ros_terms(_entry_for(path, fields, image), size))
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error.errors()[0], CameraFile)}") from error


def _parsed(path: Path, text: str, size: Size) -> Any:
    if text.startswith("{"):
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            pass  # YAML takes more, and says where the fault is.
    if len(text) > _MOST_TEXT:
        raise InputError(f"{path} is larger than the limit of {_MOST_TEXT // 1_000_000} MB.")
    if text.startswith("<"):
        return _from_xml(path, text)
    if re.fullmatch(r"[-+.\de\s,\[\]]+", text):
        return {"k": re.findall(_NUMBER, text)}
    return _from_realsense(path, text, size) or _from_yaml(path, text)


def _from_yaml(path: Path, text: str) -> Any:
    # OpenCV's first line is not YAML, and `topic echo` goes on to further messages.
    text = re.sub(r"(?m)^%YAML:.*", "", without_fence(text))
    echoed = re.match(r"(.*?^header *:.*?)^---", text, re.DOTALL | re.MULTILINE) if "\n---" in text else None
    try:
        return plain_yaml(echoed[1] if echoed else text)[0]
    except YamlError as error:
        raise InputError(f"{path}, line {error.line}: {error.cause}.") from error


def _from_xml(path: Path, text: str) -> Fields:
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not well-formed XML: {error}.") from error
    return {
        node.tag: (node.findtext("data") or "").split() if len(node) else (node.text or "").strip()
        for node in root
    }


def _from_realsense(path: Path, text: str, size: Size) -> Fields:
    printed = _PRINTED.search(text)
    if printed:
        keys = "width", "height", "ppx", "ppy", "fx", "fy", "model"
        return dict(zip(keys, printed.groups(), strict=False)) | {"coeffs": printed[8].split()}
    streams = _LISTED.findall(text)
    for stream, width, height, lines in streams:
        if (stream, width, height) == ("Color", *map(str, size)):
            fields: Fields = dict(re.findall(r"(\w+):[ \t]*(.*\S)", lines))
            return fields | {"Coeffs": fields.get("Coeffs", "").split()}
    if streams:
        raise InputError(f"{path} lists no colour stream of {size[0]}x{size[1]}.")
    # The Viewer saves this table beside a snapshot.
    is_a_table = re.search(r"^PPx[,;]", text, re.MULTILINE | re.IGNORECASE)
    return dict(re.findall(r"^([\w ]+)[,;]([^,;\n]*)", text, re.MULTILINE)) if is_a_table else {}


def _entry_for(path: Path, fields: Fields, image: Path) -> Fields:
    """Open3D nests its intrinsics beside a pose, and BOP lists them by the number of each image."""
    if all(key.isdecimal() and isinstance(entry, dict) for key, entry in fields.items()):
        own = fields.get(image.stem.lstrip("0") or "0") or fields.get(image.stem)
        cameras = {repr([e.get(key) for key in ("cam_K", "cam_k", "depth_scale")]) for e in fields.values()}
        if own is None and len(cameras) > 1:
            raise InputError(f"{path} has a camera for each image's number, and none for {image.name}.")
        return dict(own or next(iter(fields.values())))
    nested = fields.get("intrinsic")
    return nested if isinstance(nested, dict) else fields


def _in_ros_terms(fields: Fields, size: Size) -> Fields:
    given = {re.sub(r"[\W_]", "", key.lower()): value for key, value in fields.items() if value is not None}
    found: Fields = {"image_width": size[0], "image_height": size[1]}
    for name, spellings in _SPELLINGS.items():
        values = [given[spelling] for spelling in spellings if spelling in given]
        found |= {name: values[0]} if values else {}
    for name in {"camera_matrix", "distortion_coefficients"} & found.keys():
        found[name] = _flattened(found[name])
    if isinstance(found.get("distortion_model"), list | dict):
        found["distortion_coefficients"] = _flattened(found.pop("distortion_model"))
    if isinstance(found.get("distortion_model"), int):
        # The numbers of librealsense's rs2_distortion.
        found["distortion_model"] = "brown conrady" if found["distortion_model"] in (1, 2, 4) else "other"
    if str(given.get("fisheyemodel", 0)) != "0":
        found["distortion_model"] = "fisheye"
    if "camera_matrix" not in found and "fx" in given:
        cx, cy = (given.get(f"c{axis}", given.get(f"pp{axis}", 0)) for axis in "xy")
        found["camera_matrix"] = [given["fx"], 0, cx, 0, given.get("fy", 0), cy, 0, 0, 1]
    return found


def _flattened(matrix: Any) -> Any:
    matrix = matrix.get("data") if isinstance(matrix, dict) else matrix
    is_in_rows = isinstance(matrix, list) and all(isinstance(row, list) for row in matrix)
    return [value for row in matrix for value in row] if is_in_rows else matrix
