"""Brings the parts of an earlier format to today's, one version at a time, as they are read."""

from typing import Any

from edgesig.bundle.contents import enrolment_of
from edgesig.bundle.layout import VERSION

Fields = dict[str, Any]


def _manifest_to_2(fields: Fields) -> Fields:
    """The sequence was the workstation's clock."""
    return fields | {"made": fields["sequence"] / 1000, "settings": {}}


def _person_to_2(fields: Fields, template: bytes) -> Fields:
    return fields | {"enrolment": enrolment_of(template)}


MANIFEST_STEPS = {2: _manifest_to_2}
PERSON_STEPS = {2: _person_to_2}


def manifest(fields: Fields, version: int) -> Fields:
    for later in range(version + 1, VERSION + 1):
        fields = MANIFEST_STEPS[later](fields)
    return fields


def person(fields: Fields, template: bytes, version: int) -> Fields:
    for later in range(version + 1, VERSION + 1):
        fields = PERSON_STEPS[later](fields, template)
    return fields
