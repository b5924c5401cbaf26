"""Everything that `import mindpack` offers."""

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
from mindpack.keyring.manage import distrust, list_keys, new_key, show_key, trust, trusted
from mindpack.library.build.build import build_library
from mindpack.licensing.community import approve_patterns, reject_patterns, review_patterns
from mindpack.licensing.licensee import (
    activate_license,
    deactivate_license,
    hosted_failure_modes,
    license_status,
    request_license,
)
from mindpack.licensing.vendor import cancel_license, grant_releases, issue_license, list_licenses, renew_license
from mindpack.mind import Mind
from mindpack.packing.verify import inspect, verify
from mindpack.remote.publish import hand_over, publish, revoke, yank
from mindpack.remote.registries import add_registry, list_registries, login, logout, remove_registry, reset_registry
from mindpack.remote.registries import search as search_packs
from mindpack.source.build import build, diff, unpack

__all__ = [
    "ConflictError",
    "InputError",
    "LicenseError",
    "LimitError",
    "Mind",
    "MindpackError",
    "NotFoundError",
    "PackError",
    "ScreeningError",
    "SignatureError",
    "StoreError",
    "TrustError",
    "UsageError",
    "VersionError",
    "activate_license",
    "add_registry",
    "approve_patterns",
    "build",
    "build_library",
    "cancel_license",
    "deactivate_license",
    "diff",
    "distrust",
    "grant_releases",
    "hand_over",
    "hosted_failure_modes",
    "inspect",
    "issue_license",
    "license_status",
    "list_keys",
    "list_licenses",
    "list_registries",
    "login",
    "logout",
    "new_key",
    "publish",
    "reject_patterns",
    "remove_registry",
    "renew_license",
    "request_license",
    "reset_registry",
    "review_patterns",
    "revoke",
    "search_packs",
    "show_key",
    "trust",
    "trusted",
    "unpack",
    "verify",
    "yank",
]
