"""The real SDK against a scripted loopback server."""

import base64
import json

import pytest
from scripted_server import Answer, Failure, Raw, ScriptedServer, code

from caprig.cap.models.claude import MOST_PAUSES, Claude
from caprig.cap.models.interface import Attempt, NoAnswer, Task, Usage
from caprig.cap.models.messages_api import MessagesService
from caprig.cap.models.service import LONGEST_WAIT_SECONDS, MOST_TRIES
from caprig.robot.errors import ServiceError

PROGRAM = 'put("red block", on("blue block"))'
GOAL = 'is_at("red block", on("blue block"))'
ONE_ANSWER = Usage(100, 20, 1000, 50)


@pytest.fixture
def task(blocks_and_bowls):
    return Task("put the red block on the blue block", blocks_and_bowls, b"\x89PNG picture", GOAL)


@pytest.fixture
def server():
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def waits():
    return []


@pytest.fixture
def claude(server, waits):
    return Claude("claude-test", MessagesService("dummy", "DUMMY_KEY", server.url, waits.append))


def test_streams_a_program_out_of_prose_and_counts_tokens(claude, server, task):
    server.script = [code(PROGRAM)]
    reply = claude.write_program(task, [])
    assert (reply.source, reply.usage) == (PROGRAM + "\n", ONE_ANSWER)
    [request] = server.requests
    assert request.path == "/v1/messages"
    assert request.body["stream"] and request.body["model"] == "claude-test"
    assert GOAL in request.text
    assert base64.b64decode(request.body["messages"][0]["content"][0]["source"]["data"]) == task.picture


def test_the_goal_is_written_without_sight_of_any_program_or_earlier_goal(claude, server, task):
    server.script = [code(PROGRAM), code(GOAL)]
    claude.write_program(task, [])
    assert claude.write_goal(task, []).source == GOAL
    assert PROGRAM not in server.requests[1].text and GOAL not in server.requests[1].text


def test_repair_is_a_conversation_with_a_cacheable_start(claude, server, task):
    server.script = [code(PROGRAM)] * 2
    failed = [Attempt(f"wait({number})", f"line 1: fault {number}") for number in range(5)]
    claude.write_program(task, [])
    claude.write_program(task, failed)
    first, repair = (request.body for request in server.requests)
    assert [message["role"] for message in repair["messages"]] == ["user", *["assistant", "user"] * 5]
    assert "wait(4)" in str(repair["messages"][-2]) and "fault 4" in str(repair["messages"][-1])
    assert first["system"] == repair["system"] and "cache_control" in repair["system"][0]
    assert first["messages"][0]["content"][:2] == repair["messages"][0]["content"][:2]
    assert "cache_control" in repair["messages"][-1]["content"][0]
    assert json.dumps(repair).count("cache_control") <= 4


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (Answer(f"```python\n{PROGRAM}", "max_tokens"), "cut off"),
        (Answer(PROGRAM, "model_context_window_exceeded"), "context window"),
        (Answer("", "refusal"), "declined"),
        (
            Answer("", "refusal", {"type": "refusal", "explanation": "not this"}),
            "declined to answer: not this",
        ),
        (Answer(PROGRAM, "tool_use"), "tool"),
        (Answer(PROGRAM, "some_new_reason"), "some_new_reason"),
        (Answer("Which block do you mean?"), "gave no code.*Which block"),
    ],
)
def test_an_unusable_answer_says_why_and_still_counts_its_tokens(claude, server, task, answer, words):
    server.script = [answer]
    with pytest.raises(NoAnswer, match=words) as raised:
        claude.write_program(task, [])
    assert raised.value.usage == ONE_ANSWER


def test_a_paused_turn_is_sent_back_and_continued(claude, server, task):
    server.script = [Answer("```python\nhome()\n", "pause_turn"), Answer("wait(1)\n```")]
    reply = claude.write_program(task, [])
    assert (reply.source, reply.usage) == ("home()\nwait(1)\n", ONE_ANSWER + ONE_ANSWER)
    assert server.requests[1].body["messages"][-1] == {
        "role": "assistant",
        "content": [{"type": "text", "text": "```python\nhome()\n"}],
    }


def test_an_answer_that_thinking_cut_off_gets_more_room(claude, server, task):
    server.script = [Answer("", "max_tokens"), code(PROGRAM)]
    with pytest.raises(NoAnswer):
        claude.write_program(task, [])
    claude.write_program(task, [])
    assert [request.body["max_tokens"] for request in server.requests] == [32_000, 64_000]


def test_pauses_are_bounded(claude, server, task):
    server.script = [Answer("...", "pause_turn")] * 20
    with pytest.raises(NoAnswer, match="paused"):
        claude.write_program(task, [])
    assert len(server.requests) == MOST_PAUSES + 1


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Failure(401, "invalid key"), "401.*invalid key.*DUMMY_KEY"),
        (Failure(404), "claude-test"),
        (Failure(400, "credit too low"), "credit too low"),
        (Answer(PROGRAM, error="invalid_request_error"), "invalid_request_error"),
        (Raw("<html></html>", "text/html"), "Messages API"),
        (Raw("event: message_start\ndata: {oops\n\n"), "malformed"),
        (Raw('event: message_start\ndata: {"type": "message_start"}\n\n'), "malformed"),
    ],
)
def test_a_lasting_fault_is_not_retried(claude, server, task, fault, words):
    server.script = [fault]
    with pytest.raises(ServiceError, match=words):
        claude.write_program(task, [])
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "fault",
    [
        Failure(429),
        Failure(529),
        Answer("wait(9)", error="overloaded_error"),
        Answer("wait(9)", broken=True),
        Raw(""),
        Raw('event: message_stop\ndata: {"type": "message_stop"}\n\n'),
    ],
)
def test_a_passing_fault_is_retried_a_bounded_number_of_times(claude, server, task, fault):
    server.script = [fault, code(PROGRAM), *[fault] * 20]
    assert claude.write_program(task, []).source == PROGRAM + "\n"
    with pytest.raises(ServiceError, match=f"failed {MOST_TRIES} times"):
        claude.write_program(task, [])
    assert len(server.requests) == 2 + MOST_TRIES


@pytest.mark.parametrize(
    ("header", "seconds"), [("7", 7), ("86400", LONGEST_WAIT_SECONDS), ("nan", 1), ("-5", 1), ("tomorrow", 1)]
)
def test_retry_after_is_obeyed_up_to_a_limit(claude, server, task, waits, header, seconds):
    server.script = [Failure(429, headers={"retry-after": header}), code(PROGRAM)]
    claude.write_program(task, [])
    assert waits == [seconds]


def test_a_server_that_has_gone(task, waits):
    with ScriptedServer() as server:
        claude = Claude("claude-test", MessagesService("dummy", "DUMMY_KEY", server.url, waits.append))
    with pytest.raises(ServiceError, match="no connection"):
        claude.write_program(task, [])
    assert waits == [1, 2, 4]
