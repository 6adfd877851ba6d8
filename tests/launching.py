"""The processes that a launch file declares. `ros2 launch` has no wheel, so this reads the XML itself."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

LAUNCH = Path(__file__).parents[1] / "launch"
_TYPES = {"str": lambda text: f"'{text}'", "float": lambda text: repr(float(text))}


@dataclass(frozen=True)
class Declared:
    words: list[str]
    environment: dict[str, str]


def declared_nodes(file, **arguments):
    """By executable. Anything in the file that is not understood here is an error."""
    nodes, values, environment = {}, {key: str(value) for key, value in arguments.items()}, {}

    def resolve(text):
        text = re.sub(r"\$\(var (\w+)\)", lambda found: values[found[1]], text)
        text = re.sub(r"\$\(equals (.*) (\w+)\)", lambda found: str(found[1] == found[2]), text)
        text = text.replace("$(dirname)", str(LAUNCH)).replace(
            "$(find-pkg-share caprig_bringup)", str(LAUNCH)
        )
        while found := re.search(r"\$\(env (\w+)(?: ([^$)]*))?\)", text):
            text = text.replace(found[0], environment.get(found[1], found[2]))
        assert "$(" not in text, text
        return text

    def node(element):
        assert set(element.keys()) <= {"exec", "output", "args", "unless", "on_exit"}
        words = [
            resolve(word.replace("\0", " "))
            for word in shlex.split(element.get("args").replace("$(var ", "$(var\0"))
        ]
        words.append("--ros-args")
        for parameter in element:
            words += [
                "-p",
                f"{parameter.get('name')}:={_TYPES[parameter.get('type')](resolve(parameter.get('value')))}",
            ]
        nodes[element.get("exec")] = Declared([element.get("exec"), *words], dict(environment))

    def read(path):
        for element in ElementTree.parse(path).getroot():
            name = element.get("name")
            if element.tag == "arg":
                known.add(name)
                values[name] = values[name] if name in values else resolve(element.attrib["default"])
            elif element.tag == "set_env":
                environment[name] = resolve(element.get("value"))
            elif element.tag == "include":
                values.update({child.get("name"): resolve(child.get("value")) for child in element})
                read(Path(resolve(element.get("file"))))
            else:
                assert element.tag == "node", element.tag
                if resolve(element.get("unless", "False")) == "False":
                    node(element)

    known = set()
    read(LAUNCH / file)
    assert set(arguments) <= known, f"{file} has no argument {set(arguments) - known}"
    return nodes
