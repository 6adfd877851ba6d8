"""`caprig mcp` as a process, with the SDK's own client."""

import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import pytest
import yaml
from mcp import Client, StdioServerParameters
from staging import block

ON = 'is_at("red block", on("blue block"))'
PUT = 'put("red block", on("blue block"))'
SKILL = '''@skill(ensures=lambda obj, base: is_at(obj, on(base)))
def top(obj: Object, base: Object) -> None:
    """Put one thing on another."""
    put(obj, on(base))


top(find("red block"), find("blue block"))
'''


@pytest.fixture
def folder(tmp_path):
    (home := tmp_path / "project").mkdir()
    scene = {"objects": [block("red"), block("blue")]}
    (home / "two.yaml").write_text(yaml.safe_dump(scene))
    (home / "task.yaml").write_text(yaml.safe_dump(scene | {"goal": ON}))
    (tmp_path / "private.yaml").write_text(yaml.safe_dump(scene))
    return home


@asynccontextmanager
async def agent(folder):
    command = str(Path(sys.executable).with_name("caprig"))
    async with Client(
        StdioServerParameters(command=command, args=["mcp"], cwd=folder, env=dict(os.environ))
    ) as client:
        yield client


def pictures(result):
    return [one.mime_type for one in result.content if one.type == "image"]


def test_an_agent_looks_checks_and_keeps_to_its_folder(folder):
    (folder / "link.yaml").symlink_to(folder.parent / "private.yaml")
    (folder / "out").mkdir()
    (folder / "out" / "traces").symlink_to(folder.parent)
    (folder.parent / "part.obj").write_text("v 0 0 0\n")
    (folder / "mesh.yaml").write_text("objects: [{name: part, file: ../part.obj}]")

    async def talk():
        async with agent(folder) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert set(tools) == {"look", "check", "run", "repair", "add_skill", "certify"}
            assert tools["run"].input_schema["properties"]["seeds"]["type"] == "integer"
            assert "def put(" in (await client.read_resource("caprig://api")).contents[0].text
            view = await client.call_tool("look", {"scene": "two.yaml", "seed": 5000})
            assert {one["name"] for one in view.structured_content["objects"]} == {"red block", "blue block"}
            assert pictures(view) == ["image/png"]
            check = await client.call_tool("check", {"scene": "two.yaml", "program": 'home()\npick("cup")'})
            assert check.structured_content["diagnostics"][0]["line"] == 2 and not check.is_error
            for given, cause in [
                ({"scene": "../private.yaml"}, "outside"),
                ({"scene": "link.yaml"}, "outside"),
                ({"scene": "mesh.yaml"}, "outside"),
                ({"out": "../run"}, "outside"),
                ({"out": "out"}, "outside"),
                ({"skills": str(folder.parent)}, "outside"),
                ({"seeds": 0}, "whole number"),
                ({"ray": "auto"}, "no option 'ray'"),
                ({"program": None}, "program's text"),
            ]:
                result = await client.call_tool("run", {"program": "home()", **given})
                assert result.is_error and cause in result.structured_content["error"], given
            refused = await client.call_tool("certify", {"program": PUT, "scene": "two.yaml", "goal": ON})
            assert not refused.structured_content["certified"]
            assert "nobody has confirmed" in refused.structured_content["reason"]

    anyio.run(talk)
    assert not (folder.parent / "run").exists()


@pytest.mark.slow
def test_an_agent_rehearses_repairs_saves_a_skill_and_certifies(folder):
    news = []

    async def hear(progress, total, message):
        news.append((progress, message))

    async def talk():
        async with agent(folder) as client:
            task = {"scene": "task.yaml", "seeds": 2, "first_seed": 5000}
            wrong = {"program": 'put("blue block", on("red block"))', **task}
            failed = await client.call_tool("run", wrong, progress_callback=hear)
            assert "line 1" in failed.structured_content["brief"] and len(pictures(failed)) >= 2
            mended = await client.call_tool("repair", {"program": PUT, **task})
            assert mended.structured_content["solved"] and pictures(mended)
            saved = await client.call_tool("add_skill", {"program": SKILL, "scene": "two.yaml", "seeds": 5})
            assert saved.structured_content["skills"][0]["passed"]
            claim = {"min_success": 0.1, "confidence": 0.5, "seeds": 4, "scene": "task.yaml"}
            earned = await client.call_tool("certify", {"program": PUT, **claim})
            assert earned.structured_content.get("certified"), earned.structured_content

    anyio.run(talk)
    assert (folder / "my_skills" / "top.py").exists()
    assert news == sorted(news) and any("Rehearsing" in message for _, message in news)
