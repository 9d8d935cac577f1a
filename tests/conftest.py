import os

from hypothesis import HealthCheck, settings

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "quick", derandomize=True, max_examples=30, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.register_profile(
    "fuzz", settings.get_profile("quick"), derandomize=False, max_examples=20_000, print_blob=True
)
settings.load_profile("quick")
