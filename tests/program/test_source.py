import random

import pytest

from caprig.cap.program.source import clean_source, fingerprint, read_program
from caprig.robot.errors import InputError

CODE = 'for b in find_all("block"):\n    pick(b)\n'


@pytest.mark.parametrize(
    ("text", "blank_lines"),
    [
        (CODE, 0),
        ("\ufeff" + CODE.replace("\n", "\r\n"), 0),
        (CODE.replace("\n", "\r").rstrip(), 0),
        (CODE.replace("    ", "\u00a0" * 4), 0),
        (f"```python\n{CODE}```\n", 1),
        (f"Here it is:\n\n```\n{CODE}```\nIt's done.", 3),
        (f"```text\noutput\n```\n~~~Python\n{CODE}~~~", 4),
        (f"```py\n{CODE}", 1),
        (f"{CODE}```\n", 0),
        ('1. Run:\n   ```python\n   for b in find_all("block"):\n       pick(b)\n   ```', 2),
    ],
)
def test_code_is_found_and_keeps_its_lines(text, blank_lines):
    assert clean_source(text) == "\n" * blank_lines + CODE


def test_a_fence_inside_a_valid_program_is_left_alone():
    source = '"""Use:\n```python\nother()\n```\n"""\nhome()\n'
    assert clean_source(source) == source


def test_any_text_is_cleaned_without_moving_a_line():
    pieces = ["```", "```python", "~~~", "home()", "if x:", "    wait(1)", "It's prose.", "", '"""', "\0"]
    rng = random.Random(0)
    for _ in range(1000):
        lines = rng.choices(pieces, k=rng.randrange(8))
        text = rng.choice(["\n", "\r\n"]).join(lines)
        cleaned = clean_source(text).splitlines()
        assert len(cleaned) <= len(lines)
        assert all(new.strip() in ("", old.strip()) for new, old in zip(cleaned, lines, strict=False))
        assert len(fingerprint(text)) == 16


@pytest.mark.parametrize(
    ("content", "expected"),
    [(None, "Cannot read"), (CODE.encode("utf-16"), "UTF-8"), (CODE.encode("utf-16-le"), "UTF-8")],
)
def test_a_bad_file_gives_a_message(tmp_path, content, expected):
    path = tmp_path / "policy.py"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=expected):
        read_program(path)


def test_a_file_is_cleaned(tmp_path):
    path = tmp_path / "policy.py"
    path.write_text(f"```python\n{CODE}```", encoding="utf-8-sig", newline="\r\n")
    assert read_program(path) == "\n" + CODE


def test_the_fingerprint_ignores_only_what_cannot_matter():
    same = '"""Up."""\nfrom caprig.skills import find_all, pick\n\nfor b in find_all( \'block\' ): pick(b) #'
    assert fingerprint(same) == fingerprint(CODE)
    assert fingerprint(CODE.replace("block", "bowl")) != fingerprint(CODE)
    assert fingerprint("from caprig.skills import grab\n" + CODE) != fingerprint(CODE)
    assert fingerprint("from caprig.skills import place as pick\n" + CODE) != fingerprint(CODE)


def test_unparsable_text_has_a_fingerprint_too():
    assert fingerprint("pick(b  # up\n\n") == fingerprint("pick(b") != fingerprint("pick(c")
