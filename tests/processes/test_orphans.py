import signal
import subprocess
import sys

from crowdspan.processes import Supervisor
from tests.installs import wait_for

DEAF = """
import signal, time
from crowdspan import processes
processes.GRACE = 0.1
signal.signal(signal.SIGTERM, signal.SIG_IGN)
processes.end_with_parent()
time.sleep(60)
"""


def test_a_child_that_misses_the_request_to_stop_still_ends_with_its_parent():
    ended = subprocess.run([sys.executable, "-c", DEAF], stdin=subprocess.DEVNULL, timeout=30)
    assert ended.returncode == -signal.SIGKILL


def test_a_child_that_ends_is_logged_with_its_status_and_started_again(caplog):
    with Supervisor(["json.tool", "--no-such-flag"]):  # argparse ends it with 2
        wait_for(lambda: len(caplog.records) > 1)
    (module, first, status), (_, second, _) = (record.args for record in caplog.records[:2])
    assert (module, status) == ("json.tool", 2)
    assert first != second
