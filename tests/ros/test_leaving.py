import signal

import pytest
from live_rig import GATE, SIM, cell_file

from caprig.robot.model.cell import load_cell
from caprig.robot.ros import names

pytestmark = pytest.mark.ros


@pytest.mark.parametrize("leaver", [SIM, GATE])
@pytest.mark.sample(1)
def test_a_node_that_is_ended_takes_its_servers_along_so_that_it_can_start_again(launch, leaver):
    from caprig.robot.ros.actions import servers_of

    cell = launch()
    action = names.FOLLOW if leaver == GATE else load_cell(cell_file("fr3")).live.controller
    cell.until(lambda: servers_of(cell.node, action) == 1)
    cell.processes[leaver].send_signal(signal.SIGINT)
    cell.exit_code(leaver)
    # One that vanished without a word would be counted for another 20 s.
    cell.until(lambda: servers_of(cell.node, action) == 0, 8)
