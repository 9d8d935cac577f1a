"""OSDP as real buses have it: echoes, other readers, damaged frames and panels' habits."""

import asyncio
import os
import random
from binascii import crc_hqx
from contextlib import suppress

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from osdp import CardFormat, LEDColor, TemporaryLEDControlCode, commands, events

from edgesig.door.badges import Badge
from edgesig.door.events import Key, Outcome
from edgesig.door.osdp_frames import FrameFilter
from edgesig.door.panel import Panel
from edgesig.door.panel_light import PanelLight
from edgesig.door.readers.osdp import read_osdp
from edgesig.door.settings import BadgeRules, Bus, OsdpReader
from edgesig.door.signals import Signal
from tests.support import osdp_peers
from tests.support.osdp_peers import ADDRESS, Wire

KEY = bytes.fromhex("8f3a1c5e7b9d2f4061728394a5b6c7d8")
POLL, COMSET, CHALLENGE, CRYPTOGRAM = b"\x60", b"\x6e", b"\x76", b"\x77"
ACK, NAK, RAW, COM = b"\x40", b"\x41", b"\x50", b"\x54"
PATIENCE = 30


def head(address, sequence, body, security=b"", mac_bytes=0):
    length = 5 + len(security) + len(body) + mac_bytes + 2
    return bytes([0x53, address, length, 0, sequence | 4 | 8 * bool(security)]) + security + body


def sealed(data):
    return b"\xff" + data + crc_hqx(data, 0x1D0F).to_bytes(2, "little")


def frame(*parts):
    return sealed(head(*parts))


# A neighbour's poll, and its reply, whose card holds what looks like the start of a frame for us.
NEIGHBOUR = frame(1, 1, POLL) + frame(0x81, 1, RAW + bytes([0, 1, 40, 0, 0x53, ADDRESS, 200, 0, 4]))


def test_our_frames_are_found_wherever_the_stream_is_cut():
    ours = [frame(ADDRESS, 1, POLL), bytes([0x53, ADDRESS, 7, 0, 0, 0x60, 0x43]), frame(0x7F, 0, POLL)]
    damaged, echo = ours[0][:-1] + b"!", frame(ADDRESS | 0x80, 1, ACK)
    stream = NEIGHBOUR + ours[0] + echo + damaged + b"S\x03\xf0\x00" + ours[1] + NEIGHBOUR + ours[2]
    for size in range(1, len(stream)):
        frames = FrameFilter(ADDRESS, as_panel=False)
        parts = [stream[start : start + size] for start in range(0, len(stream), size)]
        assert [found for part in parts for found in frames.feed(part)] == ours


def test_endless_noise_does_not_hide_the_next_frame():
    frames, noise = FrameFilter(ADDRESS, as_panel=False), random.Random(1)
    for _ in range(200):
        frames.feed(noise.randbytes(500) + b"SS")
        assert frames.feed(frame(ADDRESS, 1, POLL))[-1] == frame(ADDRESS, 1, POLL)


class FaultyWire(Wire):
    echoes = False
    damage = None  # for the next reply that is longer than an acknowledgement
    refusals = 0

    def read(self, max_bytes):
        data = super().read(max_bytes)
        if self.echoes:
            super().write(data)
        if data and self.refusals:
            self.refusals -= 1
            super().write(frame(ADDRESS | 0x80, data[5] & 3, NAK + b"\x01"))
            return b""
        return data

    def write(self, buf):
        if self.damage and len(buf) > 20:
            buf, self.damage = self.damage(buf), None
        super().write(buf)
        return len(buf)


@pytest.fixture
def wire(tmp_path):
    wire = FaultyWire(tmp_path / "bus")
    yield wire
    wire.unplug()


@pytest.mark.parametrize("fault", ["echo", "damaged reply", "damaged command"])
def test_a_reader_stays_on_line_and_loses_no_key(wire, fault):
    async def listen(reader):
        stream = read_osdp(
            OsdpReader(wire.path, address=ADDRESS, key=KEY.hex()), BadgeRules(), lambda: Signal.IDLE
        )
        assert await anext(stream) is None
        if fault == "damaged reply":
            wire.damage = lambda data: data[:9] + bytes([data[9] ^ 1]) + data[10:]
        wire.refusals = int(fault == "damaged command")
        reader.submit_event(events.KeyPress(data=b"12"))
        reader.submit_event(events.CardRead(format=CardFormat.Wiegand, data=b"\x30", bits=4))
        reader.submit_event(events.CardRead(format=CardFormat.Unspecified, data=(77).to_bytes(5)))
        return [await anext(stream) for _ in range(4)]

    wire.echoes = fault == "echo"
    with osdp_peers.reader(wire, KEY) as reader:
        heard = asyncio.run(asyncio.wait_for(listen(reader), PATIENCE))
    assert heard == [*map(Key, "123"), Badge("77", f"{77:040b}")]
    assert not (wire.damage or wire.refusals)


def as_panel(wire, talk, **bus):
    """Runs `talk(ask)` against edgesig as a reader. `ask` sends bytes, and gives the reply."""

    async def ask(data):
        wire.write(data)
        while not (replies := frames.feed(wire.read(4096))):
            await asyncio.sleep(0.002)
        return replies[-1][1:]

    async def serve():
        async for _ in Panel(Bus(wire.path, address=ADDRESS, **bus)).serve():
            pass

    async def both():
        serving = asyncio.create_task(serve())
        await asyncio.sleep(0.05)
        await asyncio.wait_for(talk(ask), PATIENCE)
        serving.cancel()
        with suppress(asyncio.CancelledError):
            await serving

    frames = FrameFilter(ADDRESS, as_panel=True)
    asyncio.run(both())


@pytest.mark.parametrize("echoes", [False, True])
def test_every_poll_is_answered_among_other_readers(wire, echoes):
    async def talk(ask):
        for sequence in [0, *[1, 2, 3] * 6]:
            reply = await ask(NEIGHBOUR * 8 + frame(ADDRESS, sequence, POLL))
            assert (reply[4] & 3, reply[5:6]) == (sequence, ACK)

    wire.echoes = echoes
    as_panel(wire, talk, secure=False)


def test_a_panel_may_set_the_address_and_speed_only_to_what_they_are(wire):
    async def talk(ask):
        same, faster = (bytes([ADDRESS]) + baud.to_bytes(4, "little") for baud in (9600, 115200))
        assert (await ask(frame(ADDRESS, 0, COMSET + same)))[5:-2] == COM + same
        assert (await ask(frame(ADDRESS, 1, COMSET + faster)))[5:6] == NAK

    as_panel(wire, talk, secure=False)


def encrypted(key, block, chained_to=bytes(16)):
    return Cipher(algorithms.AES(key), modes.CBC(chained_to)).encryptor().update(block)


def test_a_panel_may_poll_with_an_empty_encrypted_block(wire):
    """libosdp sends none, so this panel opens its secure channel step by step."""

    async def talk(ask):
        ours = os.urandom(8)
        theirs = (await ask(frame(ADDRESS, 0, CHALLENGE + ours, b"\x03\x11\x01")))[17:25]
        session, mac_key = (encrypted(KEY, bytes([1, kind]) + ours[:6] + bytes(8)) for kind in (0x82, 2))
        last_mac = (
            await ask(frame(ADDRESS, 1, CRYPTOGRAM + encrypted(session, theirs + ours), b"\x03\x13\x01"))
        )[9:25]
        poll = head(ADDRESS, 2, POLL, b"\x02\x17", mac_bytes=4)
        mac = encrypted(mac_key, (poll + b"\x80").ljust(16, b"\0"), last_mac)
        assert (await ask(sealed(poll + mac[:4])))[5:8] == b"\x02\x16" + ACK

    as_panel(wire, talk, key=KEY.hex())


def light(temporary=None, permanent=None):
    if temporary == "cancel":
        temporary = commands.TemporaryLEDParams(
            control_code=TemporaryLEDControlCode.Cancel, on_color=LEDColor.Green
        )
    elif temporary:
        temporary = commands.TemporaryLEDParams(on_color=LEDColor[temporary], on_count=1, timer_count=30)
    permanent = permanent and commands.PermanentLEDParams(on_color=LEDColor[permanent], on_count=1)
    return commands.LED(temporary=temporary, permanent=permanent)


@pytest.mark.parametrize(
    ("rest", "command", "verdict"),
    [
        (None, light("Red", "Green"), Outcome.NO),
        ("Red", light("Green", "Red"), Outcome.YES),
        ("Red", light(None, "Green"), Outcome.YES),
        ("Red", light("cancel", "Green"), Outcome.YES),
        ("Blue", light(None, "Red"), Outcome.NO),
        ("Red", light("cancel", "Red"), None),
        ("Green", light(None, "Green"), None),
        (None, light(None, "Red"), None),
        ("Red", light("Amber", "Green"), None),
    ],
)
def test_the_verdict_is_what_the_light_would_show(rest, command, verdict):
    panel = PanelLight()
    if rest:
        panel.verdict_of(light(None, rest))
    assert panel.verdict_of(command) is verdict
