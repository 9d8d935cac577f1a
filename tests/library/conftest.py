import pytest

import edgesig
from tests.support.library import genuine


@pytest.fixture(scope="session")
def references():
    return [genuine(number) for number in range(5)]


@pytest.fixture(scope="session")
def template(references):
    return edgesig.enroll(references)
