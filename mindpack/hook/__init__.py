"""`mindpack-hook`, which a host runs at each event.

It runs before every tool, so most of its modules import next to nothing, not even `typing`. Only `lookup` and `showing`
load the rest of mindpack, for a start, a prompt or a mind that has changed.
"""
