"""Generated signatures, in the library's own type."""

import edgesig
from edgesig.demo.generated import GeneratedWriter

OWNER = GeneratedWriter(1)


def signature_of(ink):
    return edgesig.Signature(*(ink.column(name) for name in ("t", "x", "y", "down", "pressure")))


def genuine(number):
    return signature_of(OWNER.genuine(number))


def forged(number):
    return signature_of(OWNER.forged(number))
