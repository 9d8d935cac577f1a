"""An example till: has someone sign for an order, checks the receipt, and files it."""

import hashlib
import json
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote, urldefrag
from urllib.request import ProxyHandler, Request, build_opener

import click

from edgesig.protocol.receipts import ReceiptError, read_receipt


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


@click.command()
@click.argument("user")
@click.argument("order")
@click.argument("text")
@click.option("--terminal", envvar="TILL_ADDRESS", required=True, help="The till's address. [$TILL_ADDRESS]")
@click.option("--public-key", type=click.File(), required=True, help="The kiosk's receipt key, as a JWK.")
def main(user, order, text, terminal, public_key):
    """Have USER sign for ORDER, showing TEXT. Writes ORDER.jws, ORDER.txt and ORDER.ink.json."""
    key = json.load(public_key)
    # The receipt binds the reference, so a hash in it binds the words on the screen too.
    reference = f"{order} {hashlib.sha256(text.encode()).hexdigest()[:32]}"
    transaction = post(terminal, "/transactions", {"user": user, "reference": reference, "text": text})
    while (result := post(terminal, f"/transactions/{transaction['id']}/result"))["state"] == "waiting":
        click.echo(f"Waiting: {result['problem'] or 'not signed yet'}")
    if result["state"] != "match":
        sys.exit(f"Not signed: {result['state']}")

    try:
        claims = read_receipt(result["receipt"], key)  # any JOSE library would do
    except ReceiptError as error:
        sys.exit(f"The receipt cannot be trusted: {error}")
    if claims.reference != reference:
        sys.exit("The receipt is for another order.")

    name = quote(order, safe="")
    Path(f"{name}.jws").write_text(result["receipt"])
    Path(f"{name}.txt").write_bytes(text.encode())
    if result["ink"]:  # a real signature, which a forger could learn from
        Path(f"{name}.ink.json").touch(0o600)
        Path(f"{name}.ink.json").write_text(json.dumps(result["ink"]))
    click.echo(f"Order {order} was signed by {claims.user}. The receipt is in {name}.jws.")


if __name__ == "__main__":
    main()
