"""A door without a daemon: it answers a site's calls from memory, and verifies no signature."""

import time

import msgspec
from msgspec.structs import replace

from edgesig.bundle.policy import DoorFiles, Grant, find_grant, named_grants
from edgesig.daemon.admin.installing import listed
from edgesig.errors import Code, EdgesigError
from edgesig.names import claim_digest
from edgesig.protocol import admin
from edgesig.protocol.chain import chained
from edgesig.protocol.messages import Empty
from edgesig.protocol.records import Record, RecordKind
from edgesig.protocol.tombstones import Tombstone, Tombstones, Withdrawn, new_tombstone_id


class StandInDoor:
    def __init__(self, name, key):
        self.name, self.owner, self.door_id = name, key.fingerprint, key.kiosk_key(name).door_id.hex()
        self.card = new_tombstone_id()
        self.policy, self.sequence, self.parts = None, 0, {}
        self.grants, self.is_narrowed = {}, False
        self.tombstones, self.files = Tombstones(), DoorFiles()
        self.log, self.records, self.last_record = [], {}, 0
        self.is_full = False

    def admitted(self):
        return [grant for own in self.grants.values() if (grant := self.tombstones.remainder(own))]

    def note_match(self, grant):
        attempt = new_tombstone_id()
        moment = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time()))
        entry = admin.Entry(
            moment, "door", "verify", grant.name, "match", None, attempt=attempt, person=grant.person
        )
        self.log.append(chained(entry, len(self.log) + 1, self.log[-1].hash if self.log else ""))
        self._keep(Record(attempt, grant.person, RecordKind.ACCEPTED, time.time(), data=b"ink"), "here")

    def answer(self, request):
        """The reply to a call, or all of its pages as one."""
        match request:
            case admin.Status():
                return self._status()
            case admin.Withdrawals():
                return admin.TombstonePage(list(self.tombstones.by_id.values()))
            case admin.Settings():
                return admin.SettingsFiles(self.files.settings, self.files.wiring)
            case admin.People():
                return admin.Roster([listed(grant) for grant in self.grants.values()])
            case admin.Log():
                return admin.Entries(self.log[request.after :])
            case admin.Records():
                new = [record for record in self.records.values() if record.number > request.after]
                own = [record for record in new if request.relayed or record.origin == "here"]
                return admin.RecordPage(own, self.last_record)
            case admin.Revoke():
                return self._revoke(request.user)
            case admin.Lockdown(lift=False):
                self._withdraw([Tombstone(new_tombstone_id(), Withdrawn.LOCKDOWN, self.name)])
                return admin.LockedDown(True)
            case admin.Withdraw():
                self._withdraw(request.tombstones)
            case admin.Remember():
                for record in request.records:
                    self._keep(record, "site")
            case _:
                assert isinstance(request, admin.Introduce | admin.SetDate), request
        return Empty()

    def install(self, policy, sequence, parts):
        if self.is_full:
            raise EdgesigError("No space left on device")
        if sequence < self.sequence:
            raise EdgesigError("older than a bundle that was in service here", Code.BUNDLE_OLDER)
        parts = self.parts | {part.digest: part.content for part in parts}
        digests = [digest for _, digest in named_grants(policy.grants)]
        grants = [msgspec.msgpack.decode(parts[digest], type=Grant) for digest in digests if digest in parts]
        needed = {policy.recipe, *digests, *(grant.template for grant in grants if grant.template)}
        if missing := needed - parts.keys():
            return admin.Installed(None, missing=sorted(missing))
        self.policy, self.sequence, self.parts = policy, sequence, {each: parts[each] for each in needed}
        self.grants, self.is_narrowed = {grant.person: grant for grant in grants}, False
        self.tombstones = self.tombstones.without(policy.readmitted)
        self.records = {id: record for id, record in self.records.items() if record.person in self.grants}
        self.files = DoorFiles(wiring=policy.files.wiring or self.files.wiring)
        return admin.Installed(self._bundle())

    def narrow(self, limits):
        kept = (limit for limit in limits if limit.person in self.grants)
        self.grants = {limit.person: self.grants[limit.person].within(limit) for limit in kept}
        self.is_narrowed = True

    def _keep(self, record, origin):
        if record.person in self.grants and record.id not in self.records:
            self.last_record += 1
            self.records[record.id] = replace(record, number=self.last_record, origin=origin)

    def _withdraw(self, tombstones):
        every = Tombstones([*self.tombstones.by_id.values(), *tombstones])
        self.tombstones = every.without(self.policy.readmitted if self.policy else ())

    def _revoke(self, claim):
        grant = find_grant(claim, self.grants.values())
        keys = {Withdrawn.CLAIM: claim_digest(claim)}
        if grant:
            pin = grant.pin and grant.pin.id
            keys = {Withdrawn.PERSON: grant.person, Withdrawn.ENROLMENT: grant.enrolment, Withdrawn.PIN: pin}
        person = grant.person if grant else None
        self._withdraw(Tombstone(new_tombstone_id(), kind, key, person) for kind, key in keys.items() if key)
        return admin.Revocation(claim, grant is not None, revoked=True, changed=True)

    def _bundle(self):
        settings = self.policy.settings
        return admin.Bundle(
            "policy",
            self.sequence,
            self.name,
            "fused",
            len(self.grants),
            "balanced",
            settings.published,
            site_doors=list(settings.doors),
            rules=self.policy.rules_digest,
        )

    def _status(self):
        return admin.KioskStatus(
            version="stand-in",
            problems=[],
            bundle=self._bundle() if self.policy else None,
            pen=admin.Pen("none", None, [], False),
            locks=[],
            slowed=False,
            revoked=[],
            erased=0,
            formats=admin.Formats(bundle=3),
            sequence=self.sequence,
            log=admin.LogHead(self.card, len(self.log), self.log[-1].hash if self.log else ""),
            fingerprint=self.card,
            owner=self.owner,
            door_id=self.door_id,
            tombstones=self.tombstones.digest,
            narrowed=self.is_narrowed,
            files=admin.files_digest(self.files),
            records=self.last_record,
            lockdown=bool(self.tombstones.lockdowns(self.name)),
        )
