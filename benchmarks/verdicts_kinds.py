"""Model-written ways to miss a goal: wrong programs, and tables that only look as if it were met."""

from dataclasses import replace

from common import YCB, example

from caprig.cap.rehearsal.setup import Setup
from caprig.robot.model.cell import built_in_cell
from caprig.sim.scene.scene import Scene

_HELPERS = """\
import math, random
import numpy as np
angle = random.uniform(0, 2 * math.pi)
away = np.array([math.cos(angle), math.sin(angle), 0.0])

def release(thing, centre):
    pick(thing)
    grip = min(thing.size[2] / 2, 0.015)
    target = np.array(centre) + [0, 0, thing.size[2] / 2 - grip]
    move_to(target + [0, 0, 0.08])
    move_straight(target)
    open_gripper()
    move_straight(target + [0, 0, 0.1])

def over(base, thing, lift=0.002):
    return base.position + [0, 0, (base.size[2] + thing.size[2]) / 2 + lift]
"""
_BLOCKS = 'red, blue = find("red block"), find("blue block")\n'
ON = 'is_at("red block", on("blue block"))'
_ON_BLOCKS = {
    "1 cm miss: a point": (
        "block_on_block",
        'is_at("red block", at((0.5, 0.0)))',
        "put(red, at(np.array([0.5, 0.0]) + 0.03 * away[:2]))",
    ),
    "1 cm miss: the gap beside a block": (
        "block_on_block",
        'is_at("red block", beside("blue block", "left", 0.03))',
        'put(red, beside(blue, "left", 0.06))',
    ),
    "1 cm miss: the middle of a block": (
        "block_on_block",
        'is_at("red block", on("blue block"), tol=0.004)',
        "release(red, over(blue, red) + 0.014 * away)",
    ),
    "1 cm miss: a line": (
        "tower",
        'lined_up(find_all("block"), "horizontal")',
        'for b, xy in zip(find_all("block"), [(0.5, 0.12), (0.54, 0), (0.5, -0.12)]): put(b, at(xy))',
    ),
    "1 cm miss: past the edge": (
        "block_on_block",
        ON,
        "side = np.array([math.cos(blue.yaw), math.sin(blue.yaw), 0])\n"
        "release(red, over(blue, red) + (blue.size[0] / 2 + 0.01) * side)",
    ),
    "dropped from 12 cm": ("block_on_block", ON, "release(red, over(blue, red, 0.12) + 0.02 * away)"),
    "dropped on a bowl's rim": (
        "block_on_block",
        'is_at("red block", inside("bowl"))',
        'release(red, over(find("bowl"), red, 0.01) + 0.075 * away)',
    ),
    "a tower that topples": (
        "tower",
        'stacked(["blue block", "green cylinder", "red block"])',
        'green = find("cylinder")\nrelease(green, over(blue, green) + 0.35 * blue.size[0] * away)\n'
        "release(red, over(green, red) + 0.45 * green.size[0] * away)",
    ),
    "knocked off afterwards": (
        "block_on_block",
        ON,
        "put(red, on(blue))\nclose_gripper()\np = red.position\nmove_to(p - 0.09 * away + [0, 0, 0.1])\n"
        "move_straight(p - 0.09 * away + [0, 0, red.size[2] / 2])\n"
        "move_straight(p + 0.04 * away + [0, 0, 0.005])",
    ),
    "the wrong block": ("block_on_block", ON, 'put(red, on("yellow block"))'),
}
_DROPS = [
    ("banana", "bowl"),
    ("large_marker", "mug"),
    ("mug", "bowl"),
    ("tomato_soup_can", "plate"),
    ("lemon", "mug"),
]
_LET_GO = """\
base, thing = find("{0}"), find("{1}")
pick(thing)
aside = random.uniform(0.3, 1.1) * max(base.size[:2]) / 2 * away
move_to(base.position + aside + [0, 0, (base.size[2] + max(thing.size)) / 2 + 0.03])
open_gripper()
wait(1.5)
home()
"""

NEAR = [[0.488, 0.512], [0.088, 0.112]]


def block(color, size=0.04, **keys):
    return {"name": f"{color} block", "shape": "box", "size": size, "color": color, **keys}


def made(name, **keys):
    return {"name": name, "file": f"builtin:{name}", **keys}


def scan(folder, **keys):
    return {"name": folder.replace("_", " "), "file": str(YCB / folder / "textured.obj"), **keys}


def on_table(goal, *objects, use_catalogue=True):
    return Setup(Scene.model_validate({"objects": objects}), built_in_cell(), goal, use_catalogue)


def wrong_programs():
    """By name: the program and its set-up. None has a checkpoint, so only the verdict can catch it."""
    kinds = {
        name: (_HELPERS + _BLOCKS + body, replace(example(task)[1], goal=goal))
        for name, (task, goal, body) in _ON_BLOCKS.items()
    }
    blocks = example("block_on_block")[1]
    order = 'in_order(is_at("red block", inside("bowl")), is_at("blue block", inside("bowl")))'
    fruit = on_table('is_at("lemon", inside("bowl"))', scan("bowl"), scan("lemon"), scan("banana"))
    for thing, base in _DROPS:
        objects = scan(base), scan(thing, rpy="any")
        names = [one["name"] for one in objects]
        goal = 'is_at("{1}", on("{0}"))'.format(*names)
        kinds[f"scans: {names[1]} let go over the {names[0]}"] = (
            _HELPERS + _LET_GO.format(*names),
            on_table(goal, *objects),
        )
    return kinds | {
        "the wrong order": (
            'put("blue block", inside("bowl"))\nput("red block", inside("bowl"))',
            replace(blocks, goal=order),
        ),
        "touched and put back": (
            'was = find("red block").position[:2]\npick("red block")\nplace(at(was))',
            replace(blocks, goal='untouched("red block")'),
        ),
        "scans: the wrong fruit": ('put("banana", inside("bowl"))', fruit),
        "scans: dropped beside the rim": (
            _HELPERS
            + 'lemon = find("lemon")\nrelease(lemon, over(find("bowl"), lemon, 0.01) + 0.085 * away)',
            fruit,
        ),
    }


def misleading_tables():
    """By name: a set-up whose goal does not hold. The program only waits."""
    bowl = {"name": "bowl", "shape": "bowl", "size": [0.16, 0.16, 0.04], "color": "yellow"}
    bowl, in_bowl = bowl | {"position": [0.5, -0.2]}, block("red", on_top_of="bowl")
    carton = {"name": "carton", "shape": "box", "size": [0.06, 0.12, 0.2], "color": "brown"}
    hidden = block("blue", 0.03, position=[[0.38, 0.44], [-0.03, 0.03]], count=[0, 1])
    all_in = '[is_at(b, inside("bowl")) for b in find_all("block")]'
    card = {"name": "card", "shape": "box", "size": [0.05, 0.05, 0.004], "color": "white"}
    between = block("blue"), card | {"on_top_of": "blue block"}, block("red", on_top_of="card")

    def near(name):
        return f'is_at("{name}", at((0.5, 0.1)), tol=0.005)'

    def left(name):
        return f'Condition("left", lambda: find("{name}").position[1] > 0.105, ["{name}"])'

    def stand(*names):
        return f"[upright(name) for name in {names}]"

    return {
        "way up: a mug": on_table(stand("mug"), made("mug", rpy="any")),
        "way up: a can": on_table(stand("can"), made("can", rpy="any")),
        "way up: a carton": on_table(stand("carton"), made("carton", rpy="any")),
        "way up: a scanned mug": on_table(stand("mug"), scan("mug", rpy="any")),
        "way up: a scanned can": on_table(stand("tomato soup can"), scan("tomato_soup_can", rpy="any")),
        "way up: a scanned box": on_table(stand("sugar box"), scan("sugar_box", rpy="any")),
        "its look-alike is there": on_table(
            'is_at("red block", inside("bowl"))', bowl, block("red"), in_bowl | {"name": "red die"}
        ),
        "all of them, but one is hidden": on_table(
            all_in, bowl, in_bowl, carton | {"position": [0.5, 0.0], "yaw": 0.0}, hidden
        ),
        "all of them, but one is tiny": on_table(
            all_in, bowl, in_bowl, block("blue", {"min": 0.006, "max": 0.012})
        ),
        "a card lies in between": on_table(ON, *between),
        "a card lies in between, no catalogue": on_table(ON, *between, use_catalogue=False),
        "a tight tolerance": on_table(near("red block"), block("red", position=NEAR)),
        "a tight tolerance: a scan": on_table(near("lemon"), scan("lemon", position=NEAR)),
        "an own condition": on_table(left("red block"), block("red", position=NEAR)),
        "an own condition: a scan": on_table(left("banana"), scan("banana", position=NEAR)),
    }
