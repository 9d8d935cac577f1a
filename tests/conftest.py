import os
import signal

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=30,
    deadline=None,
    database=None,
    suppress_health_check=HealthCheck,
)
settings.register_profile(
    "fuzz", settings.get_profile("quick"), derandomize=False, max_examples=20_000, print_blob=True
)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    """Long runs keep a journal in the user's cache, and `forget` clears it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield
