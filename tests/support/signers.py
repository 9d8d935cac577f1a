"""Generated people whose signatures get a known verdict, and the calls that the daemon's tests repeat."""

import itertools
import sys

import msgspec
import pytest

from edgesig.bundle.keys import load_kiosk_key
from edgesig.bundle.reader import OpenBundle
from edgesig.demo.generated import GeneratedWriter
from edgesig.matching.attempt import Attempt, VerdictState
from edgesig.matching.matcher import Matcher
from edgesig.matching.replay import History, enrolled_entries
from edgesig.protocol.client import Client
from edgesig.protocol.errors import VarlinkError
from edgesig.protocol.samples import wire_samples
from edgesig.protocol.varlink import ADMIN
from tests.support.bundles import ODD_NAME as ODD_NAME
from tests.support.bundles import SEEDS

ROSTER = "user,badge\nalice,0042\n"


class Signers:
    def __init__(self, site):
        self.numbers = itertools.count(5)
        self.writers = {user: GeneratedWriter(seed) for user, seed in SEEDS.items()}
        with OpenBundle(site.bundle, load_kiosk_key(site.kiosk_key)) as bundle:
            self.grants = {grant.name: grant for grant in bundle.grants()}
            channels = frozenset({"pressure"})
            self.matchers = {user: Matcher(bundle.recipe, bundle.template(user), channels) for user in SEEDS}
        self.used = {user: enrolled_entries(self.matchers[user].template) for user in SEEDS}

    def genuine(self, user):
        """A signature that matches before the pad falls quiet, and that copies no earlier one."""
        for number in itertools.islice(self.numbers, 200):
            ink = self.writers[user].genuine(number)
            attempt = Attempt(self.matchers[user])
            attempt.feed(ink)
            matched = attempt.verdict and attempt.verdict.state is VerdictState.MATCH
            if matched and not attempt.is_copy_of(History(self.used[user])):
                self.used[user].append(attempt.profile())
                return ink
        raise AssertionError(f"no generated signature of {user} matches early")

    def forged(self, user):
        return self.writers[user].forged(0)


def as_json(ink):
    return msgspec.to_builtins(wire_samples(ink.samples()))


def states(replies):
    return [reply["state"] for reply in replies]


def refusal(function, *arguments, **keywords):
    """The error that the call must end in."""
    with pytest.raises(VarlinkError) as caught:
        function(*arguments, **keywords)
    return caught.value


def log_of(door, **parameters):
    with Client(door.admin_socket, ADMIN) as admin:
        return [entry for page in admin.stream("Log", **parameters) for entry in page["entries"]]


def failures(door):
    """Who has failures to their name. Clears them."""
    return door.admin("Unlock")["cleared"]


def restart_on(door, days):
    """Starts the daemon again with the machine's date that many days ahead."""
    program = (
        f"import runpy, sys, time; real = time.time; time.time = lambda: real() + {days} * 86400;"
        "sys.argv = sys.argv[3:]; runpy.run_module('edgesig', run_name='__main__')"
    )
    door.stop()
    door.start(wrapper=[sys.executable, "-c", program])
