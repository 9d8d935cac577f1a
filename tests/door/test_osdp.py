"""libosdp plays the panel, and then the reader, over a pseudo-terminal with the secure channel on."""

import gc
import os
import weakref

import pytest
from osdp import CardFormat, ControlPanel, LEDColor, LibFlag, commands, events

from edgesig.demo.kiosk import wait_until
from edgesig.door.bus import QUIET, open_bus
from edgesig.door.settings import Bus
from tests.support import osdp_peers
from tests.support.osdp_peers import ADDRESS, Wire

KEY = bytes.fromhex("8f3a1c5e7b9d2f4061728394a5b6c7d8")
BUS = f'port = "bus"\naddress = {ADDRESS}\nkey = "{KEY.hex()}"\n'
AS_READER = f"""
reader = [{{kind = "keyboard", device = "usb"}}]
badges.bits = 26
green = {{line = 27, active = "high"}}
red = {{line = 22, active = "high"}}
[panel]
{BUS}"""
AS_PANEL = f'relay = {{line = 17, active = "high", seconds = 0.1}}\n[[reader]]\nkind = "osdp"\n{BUS}'
ALICE = events.CardRead(format=CardFormat.Wiegand, data=bytes.fromhex("bdd93740"), bits=26)
BOB = events.CardRead(format=CardFormat.Unspecified, data=(22).to_bytes(4))
PATIENCE = 60


@pytest.fixture
def wire(door):
    wire = Wire(door.folder / "bus")
    yield wire
    wire.unplug()


def swipe_and_write(door, kiosk, forged=False):
    seen = len(door.levels(27))
    door.usb.type("8106606")
    wait_until(lambda: 1 in door.levels(27)[seen:], "the prompt")
    kiosk.write("alice", forged)


def wait_for_light(reader, colour):
    while command := reader.get_command(PATIENCE):
        if isinstance(command, commands.LED) and command.permanent.on_color is colour:
            return
    pytest.fail(f"the light never went {colour.name}")


def test_a_panel_gets_the_badge_only_after_a_match_and_never_late(door, kiosk, wire):
    door.configure(kiosk.socket, AS_READER)
    door.start("daemon", "reader 1")
    with osdp_peers.panel(wire, KEY) as panel:
        wait_until(lambda: door.is_ready("panel") and panel.is_online(ADDRESS))
        assert panel.is_sc_active(ADDRESS)
        swipe_and_write(door, kiosk, forged=True)
        kiosk.wait_for_log("no_match alice")
        assert panel.get_event(ADDRESS, timeout=0.3) is None

    swipe_and_write(door, kiosk)  # just after the panel has stopped asking
    kiosk.wait_for_log("match alice")
    wait_until(lambda: door.levels(22)[-1] > door.levels(27)[-1], "out of order")

    with osdp_peers.panel(wire, KEY) as panel:
        wait_until(lambda: door.is_ready("panel") and panel.is_online(ADDRESS))
        assert panel.get_event(ADDRESS, timeout=0.5) is None
        swipe_and_write(door, kiosk)
        assert panel.get_event(ADDRESS, PATIENCE) == ALICE
        green = commands.TemporaryLEDParams(on_color=LEDColor.Green, on_count=1, timer_count=30)
        panel.submit_command(ADDRESS, commands.LED(temporary=green))
        wait_until(lambda: door.levels(27)[-1] > door.levels(22)[-1], "the panel's green")
        kiosk.wait_for_log("match alice", "match alice", "passed_on alice")
    assert ALICE.data not in wire.heard


def test_a_readers_badge_opens_only_after_a_match_and_it_may_be_unplugged(door, kiosk, wire):
    door.configure(kiosk.socket, AS_PANEL)
    with osdp_peers.reader(wire, KEY) as reader:
        reader.submit_event(BOB)  # from before the controller was there
        door.start("daemon", "reader 1")
        assert reader.is_sc_active()
        reader.submit_event(ALICE)
        wait_for_light(reader, LEDColor.Amber)
        kiosk.write("alice", forged=True)
        wait_for_light(reader, LEDColor.Red)
        assert door.levels(17) == [0]
        reader.submit_event(ALICE)
        wait_for_light(reader, LEDColor.Amber)
        kiosk.write("alice")
        kiosk.wait_for_log("no_match alice", "match alice", "unlocked alice")
        wait_until(lambda: door.levels(17) == [0, 1, 0])
    wire.unplug()
    wait_until(lambda: not door.is_ready("reader 1"))
    wire.plug()
    with osdp_peers.reader(wire, KEY) as reader:
        wait_until(lambda: door.is_ready("reader 1"))
        reader.submit_event(BOB)
        reader.submit_event(events.KeyPress(data=b"9\x7f02718281\r"))
        wait_until(lambda: door.levels(17) == [0, 1, 0, 1, 0])
    assert ALICE.data not in wire.heard and b"02718281" not in wire.heard


def test_plain_text_has_to_be_asked_for(door, kiosk, wire):
    door.configure(kiosk.socket, AS_PANEL.replace(f'key = "{KEY.hex()}"', "secure = false"))
    with osdp_peers.reader(wire, None, flag=None) as reader:
        door.start("daemon", "reader 1")
        reader.submit_event(ALICE)
        wait_for_light(reader, LEDColor.Amber)
    assert ALICE.data in wire.heard


@pytest.mark.parametrize("flag", [None, LibFlag.InstallMode], ids=["plain text", "published key"])
def test_a_reader_without_the_key_is_not_heard(door, kiosk, wire, flag):
    door.configure(kiosk.socket, AS_PANEL)
    with osdp_peers.reader(wire, None, flag) as reader:
        reader.submit_event(ALICE)
        door.start("daemon")
        wait_until(reader.is_online)
        assert not reader.sc_wait(1)
        assert reader.flush_events() == 1 and not door.is_ready("reader 1")


def test_a_panel_with_another_key_gets_no_connection(door, kiosk, wire):
    door.configure(kiosk.socket, AS_READER)
    door.start("daemon")
    with osdp_peers.panel(wire, bytes(reversed(KEY)), flag=None) as panel:  # it falls back as far as it can
        wait_until(lambda: panel.get_metrics(ADDRESS).nak_count)
        assert not panel.sc_wait(ADDRESS, 1) and not door.is_ready("panel")


def test_pairing_gives_a_new_reader_the_key(door, wire):
    door.configure("unused", AS_PANEL)
    with osdp_peers.reader(wire, None, LibFlag.InstallMode) as reader:
        assert door.launch("door", "pair", "--config", str(door.config)).wait() == 0, door.output
        assert commands.Keyset(data=KEY) in iter(lambda: reader.get_command(-1), None)


def test_pairing_shows_the_key_that_a_panel_chooses(door, wire):
    door.configure("unused", AS_READER)
    pairing, chosen = door.launch("door", "pair", "--config", str(door.config)), os.urandom(16)
    wait_until(lambda: "Now have the panel" in door.output)
    with osdp_peers.panel(wire, chosen, LibFlag.InstallMode):
        assert pairing.wait() == 0, door.output
    assert f'key = "{chosen.hex()}"' in door.output


def test_reconnecting_leaves_nothing_behind(wire):
    with open_bus(Bus(wire.path, key=KEY.hex()), lambda info: ControlPanel([info], QUIET)) as opened:
        panel = weakref.ref(opened[0])
    del opened
    gc.collect()
    assert panel() is None
