"""Skills that the library's tests share."""

from pathlib import Path

from caprig.cap.library.folder import read_library, record_path
from caprig.cap.library.records import Evidence, Role, SkillRecord, Trial, code_of

ONTO = '''@skill(ensures=lambda obj, base: is_at(obj, on(base)))
def mount(obj: Object, base: Object) -> None:
    """Mount one object on another."""
    put(obj, on(base))
'''
PARK = '''@skill(ensures=lambda obj: is_at(obj, at("left side")))
def park(obj: Object) -> None:
    """Park an object on the left."""
    put(obj, at("left side"))
'''
TOWER = '''from my_skills import mount


@skill(ensures=stacked)
def tower(objs: list[Object]) -> None:
    """Build a tower."""
    for lower, upper in zip(objs, objs[1:]):
        mount(upper, lower)
'''
USE = 'from my_skills import mount\n\nmount("red block", "blue block")\n'


def write(folder=Path("my_skills"), **files):
    folder.mkdir(exist_ok=True)
    for stem, source in files.items():
        (folder / f"{stem}.py").write_text(source)
    return read_library(folder)


def vouch(name, folder=Path("my_skills"), **moved):
    """A record without the trials, for tests of what follows from one."""
    trial = Trial(seed=0, call=f"{name}()", objects=(), passed=True)
    roles = {parameter: Role(kinds=("block",), moved=value) for parameter, value in moved.items()}
    evidence = Evidence(
        time="", caprig="", arm="", engine="mujoco", scene="", usages=(), trials=(trial,), roles=roles
    )
    record = SkillRecord(skill=name, code=code_of(name, read_library(folder)), scenes=(evidence,))
    record_path(folder, name).parent.mkdir(exist_ok=True)
    record_path(folder, name).write_text(record.model_dump_json())
