"""The buzzer, the alarm line and orders from afar: on a clock of the test's own, and with the daemon."""

import signal
import time

import pytest
from osdp import BuzzerControlCode, NakCode, NakError, StatusReportType, commands, events

from edgesig.demo.kiosk import wait_until
from edgesig.door.alarms import ALARM_SECONDS
from edgesig.door.badges import Badge
from edgesig.door.events import Condition, InputChange, ReaderTamper
from edgesig.door.settings import Bus, GpioLine, TwoPeople
from edgesig.door.signals import Signal
from edgesig.protocol.admin import Lockdown, Open, PrepareOpening, Revoke, Status
from edgesig.protocol.errors import Failed
from edgesig.protocol.verifier import Opening, Orders
from tests.door import test_machine, test_osdp, test_service
from tests.door.conftest import PIN
from tests.door.test_machine import Door
from tests.door.test_service import BUZZER, OFF, ON, PARTS, RELAY, SENSOR, wait_for_relay
from tests.support import osdp_peers
from tests.support.kiosks import run

ALARM, TAMPER, EXIT = 16, 26, 5
WIRING = f"""
alarm = {{line = {ALARM}, active = "high"}}
tamper = {{line = {TAMPER}, active = "low"}}
exit_button = {{line = {EXIT}, active = "low", unlocks = true}}
{test_service.WIRING.replace("60", "0.2")}"""

wire = test_osdp.wire


def sounds(door):
    return door.signal is Signal.ALARM, door.alarm_line


def test_a_forced_door_sounds_until_it_is_closed_and_no_swipe_silences_it():
    door = Door(sensor=test_machine.SENSOR)
    door.move("closed")
    assert sounds(door) == (False, False)
    door.move("open")
    assert sounds(door) == (True, True)
    door.wait(600)
    door.tell(Badge("7"))
    assert sounds(door) == (True, True) and door.question
    door.move("closed")
    assert sounds(door) == (False, False)
    assert door.log == ["forced", "held", "closed"]


def test_a_door_that_is_forced_and_shut_at_once_still_sounds_for_a_while():
    door = Door(sensor=test_machine.SENSOR)
    door.move("closed", "open", "closed")
    door.wait(ALARM_SECONDS - 0.1)
    assert sounds(door) == (True, True)
    door.wait(0.2)
    assert sounds(door) == (False, False)


def test_a_door_sounds_only_once_it_has_been_held_too_long():
    door = Door(sensor=test_machine.SENSOR)
    door.move("closed")
    door.visit("alice")
    door.move("open")
    door.wait(29)
    assert sounds(door) == (False, False)
    door.wait(2)
    assert sounds(door) == (True, True)


def test_a_tamper_alarm_lasts_while_any_case_is_open():
    door = Door(tamper=GpioLine(line=26, active="high"))
    door.tell(InputChange("tamper", False), InputChange("tamper", True), ReaderTamper("bus", True))
    door.tell(InputChange("tamper", False))
    door.wait(60)
    assert sounds(door) == (True, True)
    door.tell(ReaderTamper("bus", False))
    assert sounds(door) == (False, False) and door.log == ["tamper", "tamper_ended"]


def test_a_silent_alarm_and_a_faulty_part_switch_only_the_line():
    door = Door()
    door.tell(Orders(alarm=True))
    assert sounds(door) == (False, True)
    door.wait(ALARM_SECONDS)
    assert sounds(door) == (False, False)
    door.tell(Condition("reader 1", "unplugged"))
    assert sounds(door) == (False, True)


def test_a_lock_seems_stuck_once_nobody_has_got_through_three_times():
    door, found = Door(sensor=test_machine.SENSOR), []
    door.move("closed")
    for name in "ann", "bob", "carol":
        door.visit(name)
        door.wait(10)
        found.append(door.lock_seems_stuck)
    door.visit("dana")
    door.move("open")
    assert [*found, door.lock_seems_stuck] == [False, False, True, False]


def test_an_order_opens_once_and_never_late():
    door = Door()
    door.tell(Orders(Opening("late", door.time)))
    assert not door.unlocked
    door.tell(order := Orders(Opening("timely", door.time + 60)))
    assert door.unlocked
    door.wait(10)
    door.tell(order)
    assert not door.unlocked


@pytest.mark.parametrize("wiring", [{"two_people": TwoPeople()}, {"relay": None, "panel": Bus("bus")}])
def test_some_doors_obey_no_order_whatever_the_daemon_does(wiring):
    door = Door(**wiring)
    door.tell(Orders(Opening("ticket", door.time + 60)))
    assert not door.unlocked and door.opened is None and door.question is None


@pytest.fixture
def wired(door, kiosk):
    door.configure(kiosk.socket, WIRING)
    return door


def started(door, kiosk):
    controller = door.start(*PARTS)
    wait_until(lambda: not kiosk.ask(Status()).faults, "the controller's first call")
    return controller


def faults(kiosk):
    return [fault.code for fault in kiosk.ask(Status()).faults]


def open_from_afar(kiosk, exit_code=0):
    return run("open", "front", "--reason", "a parcel", "--socket", kiosk.socket, exit_code=exit_code).output


def test_the_door_sounds_without_the_daemon(door):
    door.configure("absent.sock", WIRING)
    door.start(*PARTS[1:])
    wait_until(lambda: door.levels(BUZZER)[-2:] == [1, 0], "the end of the beep for out of order")
    before = len(door.levels(BUZZER))
    door.drive(SENSOR, 0)
    wait_until(lambda: door.levels(BUZZER)[before:].count(1) >= 3, "the buzzer")
    assert door.levels(ALARM)[-1] == 1


def test_an_alarm_lasts_through_restarts_until_its_cause_has_gone(wired, kiosk):
    controller = started(wired, kiosk)
    wired.drive(SENSOR, 0)
    wired.drive(TAMPER, 0)
    wait_until(lambda: kiosk.ask(Status()).alarms == ["forced", "tamper"])
    assert wired.levels(ALARM) == [0, 1]
    assert "ALARM:   forced" in run("status", "--socket", kiosk.socket, exit_code=3).output
    controller.terminate()
    controller.wait()
    kiosk.restart()
    assert kiosk.ask(Status()).alarms == ["forced", "tamper"]
    (wired.folder / f"{SENSOR}.level").write_text("1")  # closed while nothing watched it
    started(wired, kiosk)
    kiosk.wait_for_log("forced", "tamper", "closed")
    wired.drive(TAMPER, 1)
    kiosk.wait_for_log("closed", "tamper_ended")
    run("status", "--socket", kiosk.socket)


def test_health_covers_the_readers_and_the_controller(wired, kiosk):
    controller = started(wired, kiosk)
    wired.usb.unplug()
    wait_until(lambda: faults(kiosk) == ["reader_fault"])
    wired.usb.plug()
    wait_until(lambda: faults(kiosk) == [])
    controller.kill()
    wait_until(lambda: faults(kiosk) == ["no_controller"])
    assert "controller is not running" in run("status", "--socket", kiosk.socket, exit_code=3).output
    assert "no door controller" in open_from_afar(kiosk, exit_code=3)


def test_a_leavers_badge_sounds_at_the_door(wired, kiosk):
    started(wired, kiosk)
    kiosk.ask(Revoke("alice"))
    try:
        wired.usb.type("11")
        wait_until(lambda: wired.levels(ALARM) == [0, 1])
    finally:
        kiosk.ask(Revoke("alice", lift=True))


def test_an_opening_is_logged_and_a_ticket_serves_once(wired, kiosk):
    started(wired, kiosk)
    open_from_afar(kiosk)
    wait_for_relay(wired, OFF, ON, OFF)
    kiosk.wait_for_log("requested", "unlocked")
    assert kiosk.entries()[kiosk.earlier].reason == "a parcel"
    request = Open(kiosk.ask(PrepareOpening()).ticket, "again")
    kiosk.ask(request)
    with pytest.raises(Failed, match="made before"):
        kiosk.ask(request)
    wait_for_relay(wired, OFF, ON, OFF, ON, OFF)


def test_a_late_request_or_a_stalled_controller_opens_nothing(wired, kiosk):
    controller = started(wired, kiosk)
    controller.send_signal(signal.SIGSTOP)
    assert "did not answer in time" in open_from_afar(kiosk, exit_code=3)
    controller.send_signal(signal.SIGCONT)
    ticket = kiosk.ask(PrepareOpening()).ticket
    time.sleep(3)
    with pytest.raises(Failed, match="too late"):
        kiosk.ask(Open(ticket, "a parcel"))
    assert faults(kiosk) == [] and wired.levels(RELAY) == [OFF]


def test_a_two_person_door_refuses_to_be_opened(door, kiosk):
    door.configure(kiosk.socket, WIRING + "[two_people]")
    started(door, kiosk)
    assert "only for two people" in open_from_afar(kiosk, exit_code=3)
    kiosk.wait_for_log("refused")
    assert door.levels(RELAY) == [OFF]


def test_a_lockdown_leaves_only_the_exit(wired, kiosk):
    started(wired, kiosk)
    kiosk.ask(Lockdown())
    try:
        wired.usb.type("22")
        kiosk.wait_for_log("not_enrolled bob")
        assert "locked down" in open_from_afar(kiosk, exit_code=3)
        assert wired.levels(RELAY) == [OFF]
        wired.drive(EXIT, 0)
        wait_for_relay(wired, OFF, ON, OFF)
    finally:
        kiosk.ask(Lockdown(lift=True))


def test_an_osdp_reader_tells_of_its_own_case_and_sounds(door, kiosk, wire):
    door.configure(kiosk.socket, test_osdp.AS_PANEL)
    with osdp_peers.reader(wire, test_osdp.KEY) as reader:
        door.start("daemon", "reader 1")
        reader.submit_event(events.Status(type=StatusReportType.Local, report=b"\1\0"))
        kiosk.wait_for_log("tamper")
        told = iter(lambda: reader.get_command(test_osdp.PATIENCE), None)
        beep = next(
            c for c in told if isinstance(c, commands.Buzzer) and c.control_code != BuzzerControlCode.Off
        )
        assert beep.rep_count == 0  # which never ends
        reader.submit_event(events.Status(type=StatusReportType.Local, report=bytes(2)))
        kiosk.wait_for_log("tamper", "tamper_ended")


def test_an_osdp_reader_without_a_buzzer_or_a_tamper_switch_still_serves(door, kiosk, wire):
    refused = []

    def obey(command):
        if isinstance(command, commands.Status | commands.Buzzer):
            refused.append(command)
            raise NakError(NakCode.Record)

    door.configure(kiosk.socket, test_osdp.AS_PANEL)
    with osdp_peers.reader(wire, test_osdp.KEY, obey=obey) as reader:
        door.start("daemon", "reader 1")
        wait_until(lambda: len(refused) >= 2)
        reader.submit_event(test_osdp.BOB)
        reader.submit_event(events.KeyPress(data=f"{PIN}#".encode()))
        kiosk.wait_for_log("match bob", "unlocked bob")
    assert "no answer" not in door.output
