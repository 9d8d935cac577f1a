import signal
import stat
import sys
from pathlib import Path

import pytest

from edgesig.demo.generated import write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.errors import EdgesigError
from edgesig.formats.signature_csv import write_csv
from edgesig.protocol.client import Client
from edgesig.protocol.varlink import ADMIN
from edgesig.site.capture import DaemonsPen
from firmware_io.virtual import VirtualPad
from tests.support.enrolling import attend, signatures
from tests.support.kiosks import run

WITHOUT_TRAIN = """
import sys
sys.modules.update(dict.fromkeys(["jinja2", "joblib", "matplotlib", "scipy", "sklearn", "tqdm"]))
from edgesig.cli.main import main
main()
"""


def test_a_kiosk_install_enrols_on_its_own_pen_and_export_reads_the_result():
    with VirtualPad() as pad:
        arguments = "enroll", "ann", "people", "--pen", pad.spec
        status, output = attend(pad, signatures(1), *arguments, program=[sys.executable, "-c", WITHOUT_TRAIN])
    assert status == 0, output
    assert output.count(":") > 200, "the signatures are drawn"
    modes = [stat.S_IMODE(path.stat().st_mode) for path in sorted(Path().rglob("*"))]
    assert modes == [0o700] * 2 + [0o600] * 5
    write_csv(signatures(1, first=9)[0], Path("new.csv"))
    run("export", "people", "-o", "site.bundle", "--method", "dtw")
    assert '"match"' in run("score", "site.bundle", "ann", "new.csv", "--json").stdout


@pytest.mark.parametrize("cause", ["interrupted", "unplugged"])
def test_an_enrolment_that_ends_at_the_trial_replaces_nothing(cause):
    write_enrolment_folder(Path("people"), {"ann": 1})
    before = {path: path.read_bytes() for path in Path().rglob("*.csv")}
    with VirtualPad() as pad:
        ending = {"interrupted": lambda p: p.send_signal(signal.SIGINT), "unplugged": lambda _: pad.unplug()}
        inks = [*signatures(2, 5), ending[cause]]
        status, output = attend(pad, inks, "enroll", "ann", "people", "--replace", "--pen", pad.spec)
    assert status == 3 and cause in output
    assert {path: path.read_bytes() for path in Path().rglob("*.csv")} == before


def test_a_kiosk_with_no_key_yet_enrols_through_ssh(ssh):
    with VirtualKiosk() as door:
        ssh.add("front", door)
        status, output = attend(door.pad, signatures(1), "enroll", "ann", "people", "--kiosk", "front")
        assert status == 0, output
        assert len(list(Path("people/ann").iterdir())) == 5

        with Client(door.admin_socket, ADMIN) as first, Client(door.admin_socket, ADMIN) as second:
            next(first.stream("Capture"))
            with pytest.raises(EdgesigError, match="kept the pad busy"):
                DaemonsPen(second, timeout=0).capture(prompt=pytest.fail)
        told = run("enroll", "bo", "people", "--socket", door.socket, "--timeout", 1, exit_code=3).stderr
        assert "nobody signed within 1 s" in told
    assert "back: not reached" in run("enroll", "bo", "people", "--kiosk", "back", exit_code=3).stderr


def test_a_refusal_names_the_option_that_gets_past_it():
    write_enrolment_folder(Path("people"), {"ann": 1})
    assert "enrolled already; use --add or --replace" in run("enroll", "ann", "people", exit_code=3).stderr


@pytest.mark.parametrize("options", ["--add --replace", "--kiosk a,b", "--pen isdv4:absent --kiosk a"])
def test_options_that_contradict_each_other(ssh, options):
    run("enroll", "ann", "people", *options.split(), exit_code=2)
