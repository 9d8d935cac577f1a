"""A signature pad on a hidraw node."""

from contextlib import ExitStack

from firmware_io.errors import PenError, device_error
from firmware_io.hid.discovery import find_pad
from firmware_io.hid.hsb_decoder import HsbDecoder
from firmware_io.hid.models import MODELS, STU, Model
from firmware_io.hid.node import HidListener, HidNode
from firmware_io.hid.stu_control import StuControl
from firmware_io.hid.stu_decoder import StuDecoder
from firmware_io.hid.stu_screen import StuScreen
from firmware_io.pen import Notice
from firmware_io.sample import Sample
from firmware_io.spec import PenSpec


class HidPen:
    read_every = 0.025  # the kernel's queue holds 315 ms of an STU's reports; a Topaz pad's rate is unknown

    def __init__(self, node: HidNode, model: Model, spec: PenSpec) -> None:
        self.name = f"{spec} ({model.name})"
        self.screen: StuScreen | None = None
        self._node = node
        self._decoder: StuDecoder | HsbDecoder
        if model.kind == STU:
            control = StuControl(node)
            capability = control.start(model)
            self._decoder = StuDecoder(model, capability, spec)
            node.discard_input()
            self.screen = StuScreen(control, capability, spec.rotate, release=node.close)
        else:
            self._decoder = HsbDecoder(spec)
        self.channels = self._decoder.channels

    @property
    def deadline(self) -> float | None:
        return self._decoder.deadline

    @property
    def lead(self) -> float:
        return self._decoder.lead

    def fileno(self) -> int:
        return self._node.fileno()

    def read(self, now: float) -> list[Sample | Notice]:
        try:
            return self._decoder.feed(self._node.read(now), now)
        except OSError as error:
            raise device_error(self.name, error) from error

    def close(self) -> None:
        (self.screen or self._node).close()  # a screen closes the node once it has been cleared


def open_pen(spec: PenSpec, transcript: HidListener | None = None) -> HidPen:
    try:
        with ExitStack() as on_failure:
            node = HidNode(spec.path or find_pad(spec.kind), transcript)
            on_failure.callback(node.close)
            pen = HidPen(node, _model_of(node, spec), spec)
            on_failure.pop_all()
            return pen
    except OSError as error:
        raise device_error(spec, error) from error


def _model_of(node: HidNode, spec: PenSpec) -> Model:
    """Nodes are numbered anew at each plugging, and no other device must be sent a pad's reports."""
    _bus, vendor, product = node.identity
    model = MODELS.get((vendor, product))
    if model is None or model.kind != spec.kind:
        found = model.name if model else f"USB device {vendor:04x}:{product:04x}"
        raise PenError(f"{spec}: found a {found} there; `edgesig devices` lists pens")
    if model.refusal:
        raise PenError(f"{spec} ({model.name}): {model.refusal}")
    return model
