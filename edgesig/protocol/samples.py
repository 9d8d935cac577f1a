"""Between the sockets' samples and ink."""

from collections.abc import Iterable, Sequence

import numpy as np

from edgesig.formats.reading import FormatError
from edgesig.formats.sample_json import ink_from_objects
from edgesig.ink.samples import Ink
from edgesig.protocol.errors import InvalidParameter
from edgesig.protocol.verifier import MAX_SAMPLES, Sample
from firmware_io.sample import Sample as PenSample


def wire_samples(samples: Iterable[PenSample], start: float = 0) -> list[Sample]:
    """Times count from `start`."""
    return [Sample(round(each.t - start, 6), each.x, each.y, each.down, each.pressure) for each in samples]


def ink_of(samples: Sequence[Sample]) -> Ink:
    """The cleaned ink."""
    if len(samples) > MAX_SAMPLES:
        raise InvalidParameter(f"samples: over {MAX_SAMPLES}")
    try:
        return ink_from_objects(samples)
    except FormatError as error:
        raise InvalidParameter(f"samples: {error}") from None


def ink_as_sent(samples: Sequence[Sample]) -> Ink:
    """With nothing mended or dropped, so that its hash does not depend on this release."""
    rows = [(each.t, each.x, each.y, each.down, each.pressure or 0) for each in samples]
    *columns, pressure = np.array(rows, float).reshape(-1, 5).T
    return Ink.from_columns(*columns, pressure=pressure)
