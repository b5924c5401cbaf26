"""Everything that `import mindpack` offers."""

from mindpack.agents.connect import Connection, connect, disconnect, write_plugin
from mindpack.editing.records import Created, Forgotten, Shown
from mindpack.errors import (
    ConflictError,
    InputError,
    LicenseError,
    LimitError,
    MindpackError,
    NotFoundError,
    PackError,
    ScreeningError,
    SignatureError,
    StoreError,
    TrustError,
    UsageError,
    VersionError,
)
from mindpack.history.prune import Pruned
from mindpack.history.undo import LogEntry, Undone
from mindpack.install.results import Audit, Installed, Outdated, VouchReview
from mindpack.keyring.manage import KeyInfo, Trusted, distrust, list_keys, new_key, show_key, trust, trusted
from mindpack.learning.consolidation import Consolidated
from mindpack.learning.drafts import Approved
from mindpack.learning.feedback import Heard
from mindpack.learning.memory import Learned
from mindpack.learning.outcomes import Reflected
from mindpack.learning.perception import Perceived
from mindpack.learning.report import Report
from mindpack.learning.tasks import Checkpoint
from mindpack.library.build.build import LibraryBuilt, build_library
from mindpack.licensing.community import (
    CommunityRelease,
    Review,
    ScreenedCandidate,
    approve_patterns,
    reject_patterns,
    review_patterns,
)
from mindpack.licensing.contribute import Contribution
from mindpack.licensing.licensee import (
    Activated,
    LicenseInfo,
    LicenseRequest,
    LicenseStatus,
    activate_license,
    deactivate_license,
    hosted_failure_modes,
    license_status,
    request_license,
)
from mindpack.licensing.vendor import (
    Granted,
    cancel_license,
    grant_releases,
    issue_license,
    list_licenses,
    renew_license,
)
from mindpack.merge.conflicts import Held, Resolved
from mindpack.merge.imports import Imported, Removed
from mindpack.merge.outcome import Item
from mindpack.mind import Mind
from mindpack.packing.verify import Inspected, Verified, inspect, verify
from mindpack.packing.write import Written
from mindpack.procedures.replay import Drawn, Replayed
from mindpack.recall.results import Recalled
from mindpack.records.graph import Problem
from mindpack.records.model import Doubt, Origin, Procedure, Record, Rule, Step, Transition, Trigger, Warning
from mindpack.remote.publish import Affected, HandedOver, Publication, hand_over, publish, revoke, yank
from mindpack.remote.registries import (
    AddedRegistry,
    KnownRegistry,
    LoggedIn,
    Search,
    add_registry,
    list_registries,
    login,
    logout,
    remove_registry,
    reset_registry,
    search_packs,
)
from mindpack.screen.findings import Finding
from mindpack.source.build import Unpacked, build, unpack
from mindpack.source.diff import Diff, diff
from mindpack.source.ingest import Ingested
from mindpack.state.experience import Episode, Fact
from mindpack.status import Coverage, Status
from mindpack.sync.capsule import Capsule
from mindpack.sync.results import Synced
from mindpack.team.propose import Proposed

# fmt: off
__all__ = [
    "Activated", "AddedRegistry", "Affected", "Approved", "Audit", "Capsule", "Checkpoint", "CommunityRelease",
    "ConflictError", "Connection", "Consolidated", "Contribution", "Coverage", "Created", "Diff", "Doubt", "Drawn",
    "Episode", "Fact", "Finding", "Forgotten", "Granted", "HandedOver", "Heard", "Held", "Imported", "Ingested",
    "InputError", "Inspected", "Installed", "Item", "KeyInfo", "KnownRegistry", "Learned", "LibraryBuilt",
    "LicenseError", "LicenseInfo", "LicenseRequest", "LicenseStatus", "LimitError", "LogEntry", "LoggedIn", "Mind",
    "MindpackError", "NotFoundError", "Origin", "Outdated", "PackError", "Perceived", "Problem", "Procedure",
    "Proposed", "Pruned", "Publication", "Recalled", "Record", "Reflected", "Removed", "Replayed", "Report",
    "Resolved", "Review", "Rule", "ScreenedCandidate", "ScreeningError", "Search", "Shown", "SignatureError", "Status",
    "Step", "StoreError", "Synced", "Transition", "Trigger", "TrustError", "Trusted", "Undone", "Unpacked",
    "UsageError", "Verified", "VersionError", "VouchReview", "Warning", "Written", "activate_license", "add_registry",
    "approve_patterns", "build", "build_library", "cancel_license", "connect", "deactivate_license", "diff",
    "disconnect", "distrust", "grant_releases", "hand_over", "hosted_failure_modes", "inspect", "issue_license",
    "license_status", "list_keys", "list_licenses", "list_registries", "login", "logout", "new_key", "publish",
    "reject_patterns", "remove_registry", "renew_license", "request_license", "reset_registry", "review_patterns",
    "revoke", "search_packs", "show_key", "trust", "trusted", "unpack", "verify", "write_plugin", "yank",
]
