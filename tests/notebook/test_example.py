"""The example notebook and the magic in a real kernel. A scripted server stands in for Claude's API."""

import re
import shutil
import time
from html import unescape
from pathlib import Path

import nbformat
import psutil
import pytest
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from scripted_server import ScriptedServer, code

pytestmark = pytest.mark.notebook

EXAMPLES = Path(__file__).parents[2] / "examples"
SERVE = '''\
@skill(ensures=lambda fruit, bowl, mug, plate: [is_at(fruit, inside(bowl)), is_at(mug, on(plate))])
def serve(fruit: Object, bowl: Object, mug: Object, plate: Object) -> None:
    """Serve fruit in a bowl and a mug on a plate."""
    put(fruit, inside(bowl))
    pick(mug)
{ending}

serve(find("apple"), find("bowl"), find("mug"), find("plate"))'''
SCRIPT = (
    code('[is_at("apple", inside("bowl")), is_at("mug", on("plate"))]'),
    code(SERVE.format(ending='    place(at("free spot"))\n')),
    code(SERVE.format(ending="    place(on(plate))\n")),
    code(
        '[promised(my_skills.serve, "apple", "bowl", "mug", "plate"), '
        'promised(my_skills.perch, "tea box", "sugar box")]'
    ),
    code(
        "from my_skills import perch, serve\n\n"
        'serve(find("apple"), find("bowl"), find("mug"), find("plate"))\n'
        'perch(find("tea box"), find("sugar box"))'
    ),
)
# Admission draws fresh seeds, and a test must not pass or fail by luck. Fewer practice layouts save CPU.
STEADY = """\
import secrets
secrets.randbelow = lambda _: 5000
from caprig.cap.repair import loop
loop.PRACTICE_SEEDS = loop.PRACTICE_SEEDS[:2]
"""


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "jupyter"))


def execute(notebook):
    NotebookClient(notebook, timeout=900, kernel_name="python3", allow_errors=True).execute()
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def page(cell):
    return "".join(output.get("data", {}).get("text/html", "") for output in cell.outputs)


def words(cell):
    return unescape(re.sub(r"(?s)<style>.*?</style>|<[^>]*>", "", page(cell)))


@pytest.mark.sample(0)
def test_the_example_notebook(monkeypatch):
    shutil.copytree(EXAMPLES / "scenes", "scenes")
    notebook = nbformat.read(EXAMPLES / "new_skill.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit it without outputs"
    notebook.cells.insert(0, nbformat.v4.new_code_cell(STEADY))
    with ScriptedServer(*SCRIPT) as server:
        monkeypatch.setenv("ANTHROPIC_API_KEY", "scripted")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        cells = execute(notebook)
    nbformat.write(notebook, "executed.ipynb")
    _, look, draft, serve, saved_serve, by_moves, perch, saved_perch, skills, tidy, _ = cells
    assert [one for cell in cells for one in cell.outputs if one.output_type in ("stream", "error")] == []
    assert "data:image/png" in page(look) and "sugar box" in words(look)

    goal, first, patch, _, longer = server.requests
    assert "@skill" not in goal.text and "new skill, serve" in first.text
    assert "Not solved" in words(draft) and "Likely cause: line 6" in words(draft)
    assert "Likely cause: line 6" in patch.text
    assert "<ins>+    place(on(plate))</ins>" in page(serve) and "Succeeded in 5 of 5" in words(serve)

    assert "Succeeded in 0 of 5" in words(by_moves) and "GAP = 4" in words(by_moves)
    assert "found with no model: passed" in words(perch) and "<ins>+GAP = 0.004" in page(perch)
    assert "Verified: serve" in words(saved_serve) and "Verified: perch" in words(saved_perch)
    assert "GAP = 0.004" in Path("my_skills/perch.py").read_text()
    assert words(skills).count("verified. It passed") == 2

    assert "def serve(fruit: Object" in longer.text and "def perch(box: Object" in longer.text
    assert "Succeeded in 5 of 5" in words(tidy) and "✓ the tea box is on the sugar box" in words(tidy)
    assert all("data:image/gif" in page(cell) for cell in (draft, serve, by_moves, perch, tidy))
    assert {"policy.py", "report.html", "result.json"} <= {path.name for path in Path("runs/tidy").iterdir()}


def test_bad_input_is_one_message_and_text_stays_text():
    sources = [
        "%load_ext caprig.cap",
        "%%cap --sedes 2\nhome()",
        "%%cap --scene nowhere.yaml\nhome()",
        "from caprig import cap\ncap.Bench().run(3)",
        '%%cap said --seeds 1 --goal \'[upright(b) for b in {"red block"}]\'\nsay("<script>1</script>")',
        "type(said).__name__",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    _, *bad, said, bound = execute(notebook)
    for cell, cause in zip(bad, ("Did you mean '--seeds'?", "nowhere.yaml", "not int"), strict=True):
        (message,) = cell.outputs[-1].traceback
        assert message.startswith("InputError: ") and cause in message
    assert "said: <script>1</script>" in words(said) and "<script" not in page(said)
    assert bound.outputs[0].data["text/plain"] == "'Run'"


def test_interrupting_the_kernel_ends_the_workers():
    manager, client = start_new_kernel(kernel_name="python3")
    try:
        kernel = psutil.Process(manager.provisioner.pid)
        client.execute("from caprig import cap")
        client.execute("%%cap --seeds 100000 --jobs 2\nhome()")
        while not re.search(r'<progress value="[1-9]', str(client.get_iopub_msg(timeout=300)["content"])):
            pass
        started = [one for one in kernel.children(True) if "resource_tracker" not in str(_command(one))]
        assert sum("spawn_main" in str(_command(one)) for one in started) == 2
        manager.interrupt_kernel()
        while (message := client.get_iopub_msg(timeout=300))["msg_type"] != "error":
            pass
        assert message["content"]["traceback"] == ["Interrupted."]
        for _ in range(600):
            if not any(map(_command, started)):
                break
            time.sleep(0.1)
        assert [command for one in started if (command := _command(one))] == []
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def _command(process):
    """Empty once it has ended."""
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []
