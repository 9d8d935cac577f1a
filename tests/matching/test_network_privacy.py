import os
import subprocess
import sys

LOAD = """
from edgesig.formats.recipes import shipped_recipe
from edgesig.matching.matcher import prepare
prepare(shipped_recipe("neural"))
"""


def test_loading_the_network_starts_no_telemetry(tmp_path):
    environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", LOAD], env=environment, check=True)
    assert list(tmp_path.iterdir()) == []
