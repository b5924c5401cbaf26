"""A source of files, which a person may vouch for if nobody that they trust has signed them."""

from msgspec.structs import replace

from mindpack.errors import MindpackError, TrustError
from mindpack.install.job import Job
from mindpack.install.results import VouchReview
from mindpack.install.sources.source import Source
from mindpack.keyring.keys import DEFAULT_KEY, Keys
from mindpack.names import parse_version
from mindpack.pack.diff import diff_knowledge
from mindpack.pack.opening import Pack, Signed
from mindpack.project.lockfile import Locked
from mindpack.records.kinds import PROCEDURE, Knowledge
from mindpack.records.skills import runnable
from mindpack.screen.findings import screen_pack
from mindpack.signing import sshsig
from mindpack.signing.keys import SigningKey
from mindpack.source.reader import NotTaken
from mindpack.source.tree import Tree, build_tree
from mindpack.text.display import brief

_NAMESPACE = "mindpack-vouch"


def _statement(name: str, locked: Locked) -> bytes:
    return f"{name} {locked.version} {locked.sha256} {locked.files}".rstrip().encode()


class TreeSource(Source):
    """A release that waits for a vouching has no signer yet."""

    def __init__(self, job: Job, address: str, path: str) -> None:
        super().__init__(job, address)
        self._path = path
        #: By version.
        self._built: dict[str, tuple[Pack, list[NotTaken]]] = {}
        #: By version: why it can be had only by vouching.
        self.unsigned: dict[str, TrustError] = {}

    def version_of(self, tree: Tree) -> str:
        """For files that no tag gives a version. Other files get another, as a version never changes."""
        return str(
            parse_version(f"{parse_version(tree.says('version', self.address) or '0').public}+{tree.sha256[:12]}")
        )

    def build(self, tree: Tree, name: str, version: str) -> Pack:
        if version not in self._built:
            self._built[version] = build_tree(tree, name, version, self.address, self._path)
        return self._built[version][0]

    def check_vouching(self, name: str, locked: Locked) -> None:
        if sshsig.verify(_statement(name, locked), sshsig.from_line(locked.vouch), _NAMESPACE).line != locked.signer:
            raise TrustError(f"{name} was not vouched for by the key that mindpack.lock names.", "Restore the lock.")
        self.check_signer(name, locked)

    def accept(self, name: str, locked: Locked) -> Locked:
        job, left = self.job, self._built[locked.version][1] if locked.version in self._built else []
        if not job.was_locked(name, locked):
            job.notes += [f"{name} leaves out {brief(one.file, 200)}, which {brief(one.reason, 300)}" for one in left]
        if locked.signer:
            return locked
        review = self._review(name, locked)
        if not job.options.vouch:
            raise self._refusal(review)
        if callable(job.options.vouch) and not job.options.vouch(review):
            raise TrustError(f"You did not vouch for {name}.", "Nothing was changed.")
        key = self._key()
        job.notes.append(f"You vouch for {name} {locked.version}, with the key {key.public.fingerprint}.")
        signature = sshsig.sign(_statement(name, locked), key, _NAMESPACE)
        return replace(locked, signer=key.public.line, vouch=sshsig.as_line(signature))

    def _refusal(self, review: VouchReview) -> MindpackError:
        if review.previous is None or not self.job.project.entry(review.name).locked:
            return self.unsigned[review.version]
        lines = [f"  {one.change} {one.kind} {one.id}: {brief(one.title, 80)}" for one in review.changes[:20]]
        refusal = self.unsigned[review.version]
        return TrustError(
            "\n".join([f"{refusal.message} It has changed since {review.name} {review.previous}:", *lines]),
            f"Read the changes and vouch for them with: mindpack update {review.name} --vouch",
            **refusal.details,
        )

    def _review(self, name: str, locked: Locked) -> VouchReview:
        pack, release = self._built[locked.version][0], self.job.snapshot.releases.get(name)
        before: Knowledge = {}
        if release and not release.licensed:
            kept = self.job.context.folder.pack(release.as_published.sha256)
            before = Signed(kept.read_bytes()).read_knowledge() if kept.exists() else {}
        about = pack.manifest.about
        return VouchReview(
            name=name,
            version=locked.version,
            source=self.address,
            previous=release.version if release and before else None,
            changes=diff_knowledge(before, pack.knowledge),
            runnable=runnable(pack.knowledge[PROCEDURE], before.get(PROCEDURE, ())),
            findings=screen_pack(about, pack.tables),
            requires=about.requires,
            overrides=about.overrides,
        )

    def _key(self) -> SigningKey:
        keys, options = Keys(self.job.context.home), self.job.options
        if chosen := options.key or keys.default_name():
            return keys.load(chosen)
        key = SigningKey.generate()
        if not options.dry_run:
            keys.add(DEFAULT_KEY, key)
            self.job.notes.append(f"You had no key, so one was made at {keys.path(DEFAULT_KEY)}")
        return key
