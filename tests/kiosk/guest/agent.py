"""Runs inside the guest: takes shell commands from the host, one JSON line each, and answers likewise."""

import json
import os
import subprocess
import tempfile

port = os.open("/dev/virtio-ports/agent", os.O_RDWR)
answers = os.fdopen(os.dup(port), "w")
print(json.dumps("booted"), file=answers, flush=True)
for line in os.fdopen(port):
    command, text = json.loads(line)
    # Not a pipe, which a command left running in the background would hold open.
    with tempfile.TemporaryFile("w+", dir="/run", errors="replace") as output:
        shell = ["bash", "-o", "pipefail", "-ec", command]
        done = subprocess.run(shell, input=text.encode(), stdout=output, stderr=output)
        output.seek(0)
        print(json.dumps([done.returncode, output.read()]), file=answers, flush=True)
