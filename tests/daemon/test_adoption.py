"""A new kiosk's own key and its first owner."""

from edgesig.bundle.keys import SiteKey
from edgesig.daemon.state.identity import OwnKeys
from edgesig.protocol.admin import Adopt, Identify, Status
from edgesig.protocol.adoption import fingerprint, proof, sealed_for
from tests.support.signers import refusal


def test_a_new_kiosk_takes_one_owner(start_door, site, signers):
    door, key = start_door(None, None), site.kiosk_key.read_text()
    identity = door.ask(Identify())
    assert identity.owner is None and fingerprint(identity) == door.ask(Status()).fingerprint
    for sealed in (b"", bytes(99), key.encode(), sealed_for(OwnKeys(bytes(32)).identity(None), key)):
        assert refusal(door.ask, Adopt(sealed)).code == "wrong_key"
    assert "never belongs" in str(refusal(door.ask, Adopt(sealed_for(identity, site.key.read_text()))))

    for _ in range(2):
        assert door.ask(Adopt(sealed_for(identity, key))).proof == proof(key)
    door.install(site.bundle)
    door.restart()
    second = SiteKey.generate().kiosk_key().to_text()
    assert refusal(door.ask, Adopt(sealed_for(identity, second))).code == "owned"
    assert fingerprint(door.ask(Identify())) == fingerprint(identity)
    assert door.sign("alice", signers.genuine("alice")) == "match"
