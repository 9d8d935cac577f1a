"""A receipt proves the text that was shown."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from edgesig.cli.main import cli
from edgesig.daemon.state.identity import load_own_keys
from edgesig.protocol.admin import Status
from edgesig.protocol.errors import InvalidParameter, RequestReused
from edgesig.protocol.receipts import text_hash
from edgesig.protocol.samples import wire_samples
from edgesig.protocol.verifier import VerifyInk
from tests.support.counter import genuine

RELEASED_STATE = Path(__file__).parents[2] / "fixtures/state/v2"
TEXT = "2 × crème\nfor Zoë"


@pytest.fixture
def check(tmp_path):
    def check(receipt, key, *options):
        (tmp_path / "receipt").write_text(receipt)
        (tmp_path / "key").write_text(json.dumps(key))
        arguments = [tmp_path / "receipt", "--public-key", tmp_path / "key", *options]
        return CliRunner().invoke(cli, ["receipt", *map(str, arguments)])

    return check


def test_only_the_text_that_was_shown_passes_however_it_was_saved(shop, check, tmp_path):
    _, started = shop.order("alice", text=TEXT)
    shop.sign(genuine("alice"))
    signed = shop.result(started)[1]["receipt"], shop.kiosk.ask(Status()).receipt_key
    assert check(*signed, "--text", TEXT).output.startswith("genuine, and for this text\n")
    for encoding in ("utf-8", "utf-8-sig"):
        (tmp_path / "text").write_text(TEXT.replace("è", "e\u0300") + "\n", encoding, newline="\r\n")
        assert check(*signed, "--text-file", tmp_path / "text").exit_code == 0
    for other in (TEXT.replace("2", "20"), "", "\udcff"):
        refused = check(*signed, "--text", other)
        assert (refused.exit_code, refused.stdout) == (3, "") and "another text" in refused.stderr


def test_a_receipt_of_the_last_release_is_genuine_but_proves_no_text(check):
    with closing(sqlite3.connect(f"file:{RELEASED_STATE}/state.db?immutable=1", uri=True)) as db:
        (receipt,) = db.execute("SELECT receipt FROM entries WHERE receipt IS NOT NULL").fetchone()
    key = load_own_keys(RELEASED_STATE / "identity.key").receipts.public_jwk
    assert check(receipt, key).exit_code == 0
    refused = check(receipt, key, "--text", TEXT)
    assert refused.exit_code == 3 and "proves no text" in refused.stderr


def test_a_repeated_request_cannot_change_the_text(shop):
    request = VerifyInk("bob", wire_samples(genuine("bob").samples()), "text", text_sha256=text_hash("tea"))
    assert shop.kiosk.ask(request).state == "match"
    for digest, error in [
        (text_hash("gold"), RequestReused),
        (None, RequestReused),
        ("tea", InvalidParameter),
    ]:
        with pytest.raises(error):
            shop.kiosk.ask(replace(request, text_sha256=digest))
