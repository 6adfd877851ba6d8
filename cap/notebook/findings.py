"""The API's other results: a look at the scene, a check, the skills, an admission and a certificate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element

from caprig.cap.certify.attempt import CertificateAttempt
from caprig.cap.certify.certificate import Certificate
from caprig.cap.library.examination import Examination
from caprig.cap.library.records import Trial
from caprig.cap.library.saved import SavedSkill
from caprig.cap.models.interface import Seen
from caprig.cap.notebook.displays import Shown, add_episode, add_table
from caprig.cap.notebook.narration import Transcript
from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.report.fragments import add_program, add_rates
from caprig.cap.report.markup import add, data_url
from caprig.cap.workflows.checking import show_diagnostics
from caprig.cap.workflows.skill_notes import show_examination


@dataclass(frozen=True, repr=False)
class View(Shown):
    """What perception found in one layout."""

    seed: int
    objects: tuple[Seen, ...]
    picture: bytes
    """A PNG of the camera's frame, with the objects outlined."""

    def _rows(self) -> list[tuple[str, str, str]]:
        return [
            (
                one.name,
                " x ".join(f"{extent:.3f}" for extent in one.size),
                f"({', '.join(f'{value:.3f}' for value in one.position)})"
                + (f", on {one.rests_on}" if one.rests_on in {other.name for other in self.objects} else ""),
            )
            for one in self.objects
        ]

    def _tell(self, terminal: Transcript) -> None:
        terminal.say(f"Seen on seed {self.seed}:" + " nothing" * (not self.objects))
        for name, size, position in self._rows():
            terminal.say(f"  {name}, {size} m, at {position}")

    def _show(self, root: Element) -> None:
        sides, words = add(root, "div", "", "sides"), f"What perception found on seed {self.seed}."
        add(screen := add(sides, "div", "", "wide"), "img", src=data_url(self.picture, "png"), alt=words)
        add(screen, "p", words, "note")
        add_table(add(sides, "div"), ("object", "size (m)", "centre (m)"), self._rows())


@dataclass(frozen=True, repr=False)
class Check(Shown):
    """What the static check found."""

    source: str
    diagnostics: list[Diagnostic]

    @property
    def passed(self) -> bool:
        return not self.diagnostics

    def _tell(self, terminal: Transcript) -> None:
        show_diagnostics(terminal, Path("program"), self.diagnostics)
        if self.passed:
            terminal.say("No problems found.", "green")

    def _show(self, root: Element) -> None:
        add_program(root, self.source, None, [one.line for one in self.diagnostics])
        super()._show(root)


@dataclass(frozen=True, repr=False)
class Skills(Shown):
    """A library's skills. Iterate over it, or index it by name."""

    _by_name: dict[str, SavedSkill]

    def __iter__(self) -> Iterator[SavedSkill]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __getitem__(self, name: str) -> SavedSkill:
        return self._by_name[name]

    def _rows(self) -> list[tuple[str, str, str, str]]:
        return [
            (
                one.declaration.signature if one.declaration else one.name,
                one.declaration.doc.partition("\n")[0] if one.declaration else "",
                one.declaration.ensures if one.declaration else "",
                f"{one.status}. {one.note}",
            )
            for one in self
        ]

    def _tell(self, terminal: Transcript) -> None:
        if not self:
            terminal.say("There are no skills yet.")
        for signature, doc, _, status in self._rows():
            terminal.say(f"{signature}\n  {doc}\n  {status}")

    def _show(self, root: Element) -> None:
        if self:
            add_table(root, ("skill", "does", "promises", "status"), self._rows())
        else:
            super()._show(root)


@dataclass(frozen=True, repr=False)
class Admission(Shown):
    """How a skill did on scenes and arguments that it was not written for."""

    _examination: Examination

    @property
    def name(self) -> str:
        return self._examination.skill

    @property
    def passed(self) -> bool:
        return self._examination.passed

    @property
    def reason(self) -> str | None:
        """Why it is refused."""
        return self._examination.reason

    @property
    def path(self) -> Path | None:
        """Its file, if it was saved."""
        return Path(path) if self.passed and (path := self._examination.path) else None

    @property
    def trials(self) -> Sequence[Trial]:
        return evidence.trials if (evidence := self._examination.evidence) else ()

    def _tell(self, terminal: Transcript) -> None:
        for one in (*self._examination.before, self._examination):
            show_examination(terminal, one)

    def _show(self, root: Element) -> None:
        super()._show(root)
        if self.trials:
            add(details := add(root, "details"), "summary", "The trials", "note")
            rows = (
                (str(one.seed), one.call, f"✗ {one.failure}" if one.failure else "✓") for one in self.trials
            )
            add_table(details, ("seed", "call", "kept its promise"), rows)
        if case := self._examination.case:
            episode = self._examination.episode
            add_episode(root, case.program, case.setup, episode if episode and episode.trace else None)


@dataclass(frozen=True, repr=False)
class Certification(Shown):
    """An attempt at a certificate. It is always saved, since it cannot be taken back."""

    folder: Path
    """What `caprig deploy` takes, if it passed."""
    _attempt: CertificateAttempt | None
    _told: Transcript = field(compare=False)

    @property
    def certificate(self) -> Certificate | None:
        return self._attempt.certificate if self._attempt else None

    @property
    def passed(self) -> bool:
        return self.certificate is not None

    @property
    def reason(self) -> str | None:
        return self._attempt.reason if self._attempt else "The static check refused the program."

    def _tell(self, terminal: Transcript) -> None:
        terminal.lines += self._told.lines

    def _show(self, root: Element) -> None:
        super()._show(root)
        for stage in self._attempt.stages if self._attempt else ():
            if stage.played:
                add(details := add(root, "details"), "summary", f"The episodes in {stage.engine}", "note")
                add_rates(details, stage.played)
