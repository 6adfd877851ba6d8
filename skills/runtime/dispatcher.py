"""The robot's side of the program API: it carries out validated requests."""

from caprig.monitors.conditions.terms import Custom
from caprig.robot.motion.planner import PlanError
from caprig.skills.api import requests as r
from caprig.skills.api.channel import Json
from caprig.skills.api.spec import SkillSpec
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.control.contacts import Contact
from caprig.skills.control.looking import examine, go_home, look_until_known
from caprig.skills.control.moves import move_straight, move_to
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import CheckpointError, RefusedError, Said, SkillError
from caprig.skills.runtime.parsing import Action
from caprig.skills.runtime.queries import LookAlikeError, answer
from caprig.skills.runtime.recovery import Recovery


class Dispatcher:
    def __init__(self, context: SkillContext) -> None:
        self.context, self.pick_place = context, PickAndPlace(context)
        self._recovery = Recovery(context, self.pick_place)
        self.surveys: dict[r.FindAll, set[str]] = {}
        """The names that each call of `find_all` has given."""

    def answer(self, query: r.Query) -> Json:
        """From the latest belief, which is brought up to date if the hand may have moved something."""
        if any(track.disturbed for track in self.context.belief.tracks.values()):
            self.context.look(contacts=Contact.OBJECTS)
        belief = self.context.belief
        try:
            found = answer(query, belief.objects, self.context.cell.work_area, belief.described)
        except LookAlikeError as error:
            raise SkillError(str(error), unknown=True) from error
        if isinstance(query, r.FindAll):
            self.surveys.setdefault(query, set()).update(one["name"] for one in found)
        return found

    def act(self, action: Action) -> Json:
        try:
            return self._recovery.perform(action, self._act)
        except PlanError as error:
            raise SkillError(f"{action.call}() cannot move the arm: {error}.") from error

    def _act(self, action: Action) -> Json:
        context, pick_place = self.context, self.pick_place
        match action:
            case r.Observe():
                in_view = Custom(description="in view", objs=action.objs, holds=True)
                look_until_known(context, lambda: context.belief.judge(in_view), come_back=True)
            case r.Examine():
                return self._examine(action)
            case SkillSpec():
                context.belief.feel(context.gate.state())
                obstacle = action.precondition(context.belief.objects)
                if obstacle:
                    raise SkillError(obstacle)
                action.run(context, pick_place)
            case r.Move():
                (move_to if action.call == "move_to" else move_straight)(context, action)
            case r.Close():
                context.close(action.force)
                if context.belief.held:
                    pick_place.forget(context.belief.held)
            case r.Plain(call="home"):
                go_home(context)
            case r.Plain():
                context.open(context.cell.arm.gripper.max_width)
            case r.Wait():
                context.wait(action.seconds)
            case r.Say():
                context.emit(Said(context.gate.now(), action.text))
            case r.Refuse():
                raise RefusedError(action.reason)
        return None

    def _examine(self, action: r.Examine) -> bool:
        finding = examine(self.context, action.condition, come_back=True)
        if finding.holds is None:
            raise CheckpointError(f"Cannot tell whether {action.condition}: {finding.reason}.", unknown=True)
        if action.call == "check" and not finding.holds:
            raise CheckpointError(f"Expected that {action.condition}, but {finding.reason}.")
        return finding.holds
