"""check.sh builds the wheel and installs it outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

SITE = os.environ.get("TEST_INSTALLED_WHEEL")
AGENT = """
import sys
from decimal import Decimal
from pathlib import Path
import countersign

assert countersign.__file__.startswith(sys.argv[1])

@countersign.guard(key="order-7", wait=0)
def refund(amount: Decimal):
    with Path("ledger").open("a") as ledger:
        print(repr(amount), file=ledger)

client = countersign.Countersign()
try:
    with client.open_session({"id": sys.argv[2]}, "Refund me.", trigger="external", external_id="ticket-1"):
        refund(Decimal("19.90"))
    print("ran")
except countersign.CountersignError as error:
    print(error.code)
"""


@pytest.mark.skipif(not SITE, reason="needs the installed wheel")
def test_the_installed_wheel_runs_the_loop_across_processes(world, tmp_path):
    def work():
        command = [sys.executable, "-c", AGENT, SITE, world.principal["id"]]
        return subprocess.check_output(
            command, cwd=tmp_path, env={**world.env, "PYTHONPATH": SITE}, text=True
        )

    assert Path(SITE, "countersign", "py.typed").exists()
    assert work() == "still_pending\n"
    assert not (tmp_path / "ledger").exists()
    [call] = world.pending()
    world.approve(call)
    assert [work(), work()] == ["ran\n", "already_used\n"]
    assert (tmp_path / "ledger").read_text() == "Decimal('19.90')\n"
    assert world.read(call)["outcome"]["ok"]
