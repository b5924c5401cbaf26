"""A vendor, its registry and its customers, on one clock. Commands use the real time, and the API uses this one."""

from datetime import UTC, datetime, timedelta

import msgspec

import mindpack
from mindpack import Mind
from mindpack.clock import timestamp
from mindpack.keyring.keys import Keys
from mindpack.keyring.releases import ReleaseKeys
from mindpack.licensing import licensee as licensing
from mindpack.licensing import vendor as vending
from mindpack.licensing.claims import attest
from mindpack.licensing.terms import add_months
from mindpack.remote.publish import publish
from tests.registry.harness import PUBLISHER
from tests.remote.conftest import Person
from tests.support import rule, stored, warning, write_mind

PACK = "acme/modes"
#: A word that only licensed records have.
MARK = "zanzibar"


class Clock:
    def __init__(self):
        self.began = self.now = datetime.now(UTC).replace(microsecond=0)

    def __call__(self):
        return self.now

    def set(self, months, **more):
        self.now = add_months(self.began, months) + timedelta(**more)


class Customer(Person):
    def __init__(self, cli, folder, clock):
        super().__init__(cli, folder)
        self.place = {"home": self.home, "clock": clock}
        self.remote, self.giving = Mind(self.mind, **self.place), Mind(self.mind, **self.place)
        self.api = mindpack.Mind(self.mind, **self.place)
        self.request = licensing.request_license(home=self.home).request
        self.keys = ReleaseKeys(self.home)

    def activate(self, info):
        self.license = info
        return licensing.activate_license(info.path, **self.place)

    def ask(self, text="retrying a payment request", **options):
        return licensing.hosted_failure_modes(text, **options, **self.place)

    def learn(self, *warnings):
        write_mind(self.mind, warnings=list(warnings))
        return self

    @property
    def warnings(self):
        return stored(self.api, "warning")


class Market:
    def __init__(self, cli, folder, server):
        self._cli, self.folder, self.server, self.clock = cli, folder, server, server.clock
        self.vendor = Person(cli, folder / "vendor")
        Keys(self.vendor.home).add("default", PUBLISHER)
        self.vendor.add(server)
        self.token = server.token("acme", days=2000)
        self.vendor("login", "team", input=self.token)
        self.place = {"home": self.vendor.home, "clock": self.clock}

    def build(self, version, name=PACK, encrypt=True, **records):
        records = records or {
            "rules": [rule("G1", f"Bound {MARK} retries", f"Retry {MARK} at most 3 times", domain_tags=[MARK])],
            "warnings": [
                warning(
                    "W1",
                    f"Retrying a payment request charges {MARK} twice",
                    description="A timeout hides a success, so the retry pays again.",
                    how_to_avoid=f"Send an idempotency key, as of {version}.",
                )
            ],
        }
        source = write_mind(self.folder / "sources" / name / version, **records)
        return mindpack.Mind(source, **self.place).export(name, version, source / "p.mindpack", encrypt=encrypt).path

    def release(self, *args, **options):
        path = self.build(*args, **options)
        publish(path, home=self.vendor.home)
        return path

    def machine(self, name):
        return Customer(self._cli, self.folder / name, self.clock)

    def issue(self, *machines, tier="pro", licensee="Example Ltd", **terms):
        requests = [machine.request for machine in machines]
        return vending.issue_license(requests, licensee=licensee, packs=PACK, tier=tier, **terms, **self.place)

    def customer(self, name, tier="pro", **terms):
        machine = self.machine(name)
        machine.activate(self.issue(machine, tier=tier, **{"licensee": name} | terms))
        return machine

    def signed(self, machine, kind, **fields):
        claim = kind(**{"registry": self.server.fingerprint, "time": timestamp(self.clock())} | fields)
        return attest(claim, machine.keys.signing_key())

    def post(self, path, body, token=None):
        """What the registry itself says, without the client's checks."""
        return self.server.request("POST", path, token, content=msgspec.json.encode(body))
