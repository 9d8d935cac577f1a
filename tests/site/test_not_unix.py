import json
import os
import re
import sys
from pathlib import Path

from edgesig.demo.generated import write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk
from tests.support.bundles import make_bundle
from tests.support.enrolling import attend, signatures
from tests.support.workstation import corpus_folder

NOT_UNIX = [sys.executable, str(Path(__file__).parents[1] / "support/not_unix.py")]
COMMANDS = """
--help
enroll cy people --kiosk pi
publish people
export people -o all.bundle --method dtw
inspect all.bundle
score all.bundle cy people/cy/1.csv
convert people/cy/1.csv -o copy.csv
export people -o front.bundle --door front
install front.bundle --kiosk pi
revoke bo --site people
unlock --kiosk pi
status --site people
log --kiosk pi
log --site people --csv
people people
pin ann people
learnt --site people
forget bo people --yes
"""


def test_the_workstations_commands_need_nothing_of_unix(ssh, workstation):
    """`--help` imports every command."""
    site = make_bundle(workstation, {"ann": 1}, door="front")
    write_enrolment_folder(site.people, {"bo": 2})
    (site.people / "site.toml").write_text('method = "dtw"\n[doors]\nfront = "pi"\n')
    commands = [line.split() for line in COMMANDS.strip().splitlines()]
    with VirtualKiosk(key=site.kiosk_key) as door:
        ssh.add("pi", door)
        local = ["status", "--socket", str(door.socket)]
        _, output = attend(door.pad, signatures(3), json.dumps([*commands, local]), program=NOT_UNIX)
    assert re.findall(r"^exit (\d)", output, re.MULTILINE) == ["0"] * len(commands) + ["3"], output
    assert "no Unix sockets; use --kiosk" in output


def test_nor_do_those_that_train(workstation):
    corpus_folder(workstation / "corpus", "abcd")
    commands = [
        "evaluate corpus --method global-gmm",
        "select corpus -o selected.json --method global-gmm --size 3",
        "calibrate corpus -o calibrated.json --recipe selected.json",
    ]
    one_core = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}
    _, output = attend(None, [], json.dumps([*map(str.split, commands)]), program=NOT_UNIX, env=one_core)
    assert re.findall(r"^exit (\d)", output, re.MULTILINE) == ["0"] * len(commands), output
