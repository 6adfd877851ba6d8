"""A report as one HTML page, with no scripts and nothing to fetch. It is built as a tree, so text is text."""

from xml.etree.ElementTree import Element, SubElement, tostring

from caprig.cap.report.markup import add
from caprig.cap.suite.report import Report, TaskReport
from caprig.cap.suite.wording import Remark, conclusions, remarks, table

_MOST_MARKS = 1000
_STYLE = """
:root { color-scheme: light dark; --good: #2a8a4a; --bad: #d33c3c; --odd: #d99a00; --rule: #8884 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem } h2 { font-size: 1.1rem; margin: 2rem 0 .4rem } p { margin: .3rem 0 }
h2, p, code { overflow-wrap: anywhere } a { color: inherit }
.wide { overflow-x: auto; margin-top: 1.2rem }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; border-bottom: 1px solid var(--rule); text-align: right; white-space: nowrap }
th:first-child, td:first-child { text-align: left }
.failed { color: var(--bad) } .fell { color: var(--odd); font-weight: 600 }
.reports a { margin-right: .8em; display: inline-block } h1.passed { color: var(--good) }
code { display: block; margin: .2rem 0 .6rem; padding: .4rem .6rem; background: #8882; user-select: all;
       font-size: 13px }
.marks { display: flex; flex-wrap: wrap; gap: 2px; margin-bottom: .5rem }
.marks span { width: 14px; line-height: 14px; height: 14px; font-size: 11px; text-align: center; color: #fff;
              background: var(--good) }
.marks .fail { background: var(--bad) } .marks .lucky { background: var(--odd) }
"""


def html_page(report: Report) -> str:
    root = Element("html", lang="en")
    head, body = SubElement(root, "head"), SubElement(root, "body")
    policy = {
        "http-equiv": "Content-Security-Policy",
        "content": "default-src 'none'; style-src 'unsafe-inline'",
    }
    for attributes in ({"charset": "utf-8"}, policy, {"name": "viewport", "content": "width=device-width"}):
        SubElement(head, "meta", attributes)
    outcome = "passed" if report.passed else "failed"
    add(head, "title", f"caprig suite: {outcome}")
    add(head, "style", _STYLE)
    add(body, "h1", f"The suite {outcome}", outcome)
    _remark(body, Remark("Seeds", f"{report.seeds[0]} to {report.seeds[-1]}, in {report.engine}"))
    for remark in conclusions(report):
        _remark(body, remark)
    _table(SubElement(add(body, "div", "", "wide"), "table"), report)
    for number, task in enumerate(report.tasks):
        _section(SubElement(body, "section", id=f"task-{number}"), task)
    return f"<!DOCTYPE html>\n{tostring(root, 'unicode', method='html')}\n"


def _table(parent: Element, report: Report) -> None:
    headings, *rows = table(report)
    line = SubElement(parent, "tr")
    for heading in headings:
        add(line, "th", heading)
    for number, (task, (name, *cells)) in enumerate(zip(report.tasks, rows, strict=True)):
        line = add(parent, "tr", "", _style_of(task))
        SubElement(SubElement(line, "td"), "a", href=f"#task-{number}").text = name
        for cell in cells:
            add(line, "td", cell)


def _section(parent: Element, task: TaskReport) -> None:
    add(parent, "h2", task.name, _style_of(task))
    marks = add(parent, "div", "", "marks")
    for result in task.results[:_MOST_MARKS]:
        sign, kind = ("!", "lucky") if result.luck else ("", "pass") if result.passed else ("x", "fail")
        why = " ".join(result.luck) or (result.failure.message if result.failure else "")
        add(marks, "span", sign, kind).set("title", f"Seed {result.seed}: {kind}. {why}".strip())
    for remark in remarks(task):
        _remark(parent, remark)
    if task.reports:
        add(links := add(parent, "p", "", "reports"), "strong", "Reports: ")
        for seed, link in sorted(task.reports.items()):
            add(links, "a", f"seed {seed}", href=link)


def _style_of(task: TaskReport) -> str:
    return "failed" if task.objection else "fell" if task.has_fallen else ""


def _remark(parent: Element, remark: Remark) -> None:
    add(SubElement(parent, "p"), "strong", f"{remark.label}: ").tail = remark.text
    if remark.command:
        add(parent, "code", remark.command)
