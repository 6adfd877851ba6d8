"""What perception finds in one layout."""

from caprig.cap.models.interface import Seen
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input
from caprig.cap.repair.tasks import observe
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.setups import setup_from


def look(options: WorkflowOptions, only_nameable: bool = False) -> tuple[tuple[Seen, ...], bytes]:
    """On `first_seed`, with a labelled PNG."""
    with goal_errors_as_input():
        return observe(setup_from(options).for_seed(options.first_seed), options.first_seed, only_nameable)
