"""An example till: has someone sign for an order, files the receipt, and checks it.

It needs only Python's standard library and the command `edgesig`.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote, urldefrag
from urllib.request import ProxyHandler, Request, build_opener


def post(address, path, body=None):
    url, secret = urldefrag(address)
    request = Request(f"{url}{path}", json.dumps(body).encode(), {"Authorization": f"Bearer {secret}"})
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return json.load(response)
    except HTTPError as error:
        sys.exit(f"The terminal refused: {json.load(error)['error']}")
    except OSError as error:
        sys.exit(f"The terminal does not answer ({error}). Run this again: nobody has to sign twice.")


def have_signed(address, order):
    transaction = post(address, "/transactions", order)
    while (result := post(address, f"/transactions/{transaction['id']}/result"))["state"] == "waiting":
        print(f"Waiting: {result['problem'] or 'not signed yet'}", flush=True)
    if result["state"] != "match":
        sys.exit(f"Not signed: {result['state']}")
    return result


def file_and_check(result, order, public_key):
    """Gives what the receipt states. Any JOSE library could check it too."""
    name = f"./{quote(order['reference'], safe='')}"
    Path(f"{name}.jws").write_text(result["receipt"])
    Path(f"{name}.txt").write_bytes(order["text"].encode())
    if result["ink"]:  # a real signature, which a forger could learn from
        Path(f"{name}.ink.json").touch(0o600)
        Path(f"{name}.ink.json").write_text(json.dumps(result["ink"]))

    command = ["edgesig", "receipt", f"{name}.jws", "--public-key", public_key, "--json"]
    command += ["--text-file", f"{name}.txt"] if order["text"].strip() else []
    checked = subprocess.run(command, stdout=subprocess.PIPE)
    if checked.returncode:
        sys.exit("The receipt cannot be trusted.")
    claims = json.loads(checked.stdout)
    if claims["reference"] != order["reference"]:
        sys.exit("The receipt is for another order.")
    return claims


def main():
    parser = argparse.ArgumentParser(description="Writes ORDER.jws, ORDER.txt and ORDER.ink.json.")
    parser.add_argument("user", help="a name or a badge")
    parser.add_argument("order", help="the till's own reference")
    parser.add_argument("text", help="what the customer is shown")
    parser.add_argument("--terminal", default=os.environ.get("TILL_ADDRESS"), help="default: $TILL_ADDRESS")
    parser.add_argument("--public-key", required=True, help="as for `edgesig receipt`")
    given = parser.parse_args()
    if not given.terminal:
        parser.error("give the till's address, by --terminal or TILL_ADDRESS")

    order = {"user": given.user, "reference": given.order, "text": given.text}
    claims = file_and_check(have_signed(given.terminal, order), order, given.public_key)
    print(f"Order {given.order} was signed by {claims['user']}.")


if __name__ == "__main__":
    main()
