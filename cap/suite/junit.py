"""A report as JUnit XML: a test case for each task, and one for each episode that was an error."""

import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from caprig.cap.rehearsal.documents import VERSION
from caprig.cap.suite.report import Report
from caprig.cap.suite.wording import remarks

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(report: Report) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name="caprig suite")
    SubElement(SubElement(suite, "properties"), "property", name="version", value=str(VERSION))
    for task in report.tasks:
        case = SubElement(suite, "testcase", classname="caprig.suite", name=task.name)
        lines = [f"Success: {task.rate}"] if task.results else []
        for label, text, command in remarks(task):
            lines += [f"{label}: {text}", *([f"  {command}"] if command else [])]
        details = "\n".join(lines)
        if task.objection:
            SubElement(case, "failure", message=task.objection).text = details
        else:
            SubElement(case, "system-out").text = details
        for result in task.errors:
            assert result.failure
            case = SubElement(
                suite, "testcase", classname="caprig.suite", name=f"{task.name}, seed {result.seed}"
            )
            SubElement(case, "error", message=result.failure.message).text = task.replay(result)
    for name in report.gone:
        case = SubElement(suite, "testcase", classname="caprig.suite", name=name)
        SubElement(case, "skipped", message="It is in the baseline, and was not found.")
    counted = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    suite.attrib |= {key: str(len(suite.findall(path))) for key, path in counted.items()}
    indent(root)
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub("\ufffd", tostring(root, "unicode")) + "\n"
    )
