"""The real loading path, with the smallest real model: download, convert, load and generate."""

import os
import socket
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from caprig.cap.models.choose import open_model
from caprig.cap.models.embedded.engine import Engine, distinct_openings
from caprig.cap.models.embedded.weights import Checkpoint, cached_weights
from caprig.cap.models.interface import Attempt, NoAnswer, Task
from caprig.robot.errors import InputError

SMALLEST = Checkpoint("HuggingFaceTB/SmolLM2-135M-Instruct", 272_000_000, 92_000_000)


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CAPRIG_CACHE", str(tmp_path_factory.mktemp("cache")))
        return cached_weights(SMALLEST)


def test_lines_are_cut_where_they_first_differ():
    lines = ['put("red block", on("x"))', 'put("red bowl", on("x"))', "pick(b)", "#", "pick(b)[0]"]
    assert distinct_openings(lines) == ['put("red block', 'put("red bowl', "pick(b)", "#", "pick(b)["]


@pytest.mark.model
def test_the_converted_model_still_knows_things(weights, capfd):
    engine = Engine(weights, threads=1)
    cities = [" Rome", " Paris", " Tokyo"]
    for country, city in zip(("Italy", "France", "Japan"), cities, strict=True):
        assert engine.choose(f"The capital of {country} is", cities)[0] == city
    odd = ['a"\\ ] é 積', 'a"\\ ] é 木']
    assert engine.choose("Say:", odd)[0] in odd
    with pytest.raises(InputError, match="context"):
        engine.choose("many words " * 3000, cities)
    assert capfd.readouterr() == ("", "")


@pytest.mark.model
@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="reads Linux's socket tables")
def test_no_port_is_opened(weights):
    engine = Engine(weights, threads=1)
    sockets = set()
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            sockets.add(os.fspath(descriptor.readlink()))
    rows = [
        row.split() for table in Path("/proc/self/net").glob("tcp*") for row in table.read_text().splitlines()
    ]
    listening = {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"}
    assert engine and not sockets & listening


@pytest.mark.model
def test_a_gguf_file_writes_a_goal_then_programs_until_none_is_left(weights, blocks_and_bowls):
    model = open_model(str(weights), None)
    instruction = "put the red block on the blue block"
    goal = model.write_goal(Task(instruction, blocks_and_bowls), [])
    assert goal.source == 'is_at("red block", on("blue block"))'
    assert goal.usage.input_tokens > 0 and goal.usage.output_tokens > 0
    task = Task(instruction, blocks_and_bowls, goal=goal.source)
    failed = [Attempt(model.write_program(task, []).source, "fell off")]
    assert failed[0].source == 'put("red block", on("blue block"))\n'
    with pytest.raises(NoAnswer):
        model.write_program(task, failed)


@pytest.mark.model
def test_llama_cpps_own_server_answers_the_openai_sdk(weights, capfd):
    import xllamacpp

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = xllamacpp.CommonParams()
    settings.model.path, settings.hostnames, settings.port = str(weights), ["127.0.0.1"], port
    settings.n_ctx, settings.n_predict, settings.verbosity = 8192, 12, -1
    settings.warmup = settings.ui = False
    server, model = xllamacpp.Server(settings), open_model(None, f"http://127.0.0.1:{port}", "openai")
    Image.new("RGB", (8, 8)).save(png := BytesIO(), "PNG")
    # So small a model says anything, so only the exchange is tested.
    try:
        usage = model.write_program(Task("go home", (), png.getvalue()), []).usage
    except NoAnswer as error:
        usage = error.usage
    del server
    assert usage.input_tokens > 1000 and 0 < usage.output_tokens <= 12
    assert weights.stem in model.name and "takes no pictures" in capfd.readouterr().err
