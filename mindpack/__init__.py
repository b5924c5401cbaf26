"""Signed, versioned packs of what AI agents learn.

Each name is imported when it is first used, so that the command line and the hook load only what they need.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mindpack.public import *  # noqa: F403
else:

    def __getattr__(name):
        from importlib import import_module
        from importlib.util import find_spec

        # `from mindpack import limits` asks here first, and must get the submodule without loading everything.
        ours = name == "__all__" or not (name.startswith("_") or find_spec(f"mindpack.{name}"))
        if ours and hasattr(public := import_module("mindpack.public"), name):
            return getattr(public, name)
        raise AttributeError(f"module 'mindpack' has no attribute {name!r}")

    def __dir__():
        return __getattr__("__all__")
