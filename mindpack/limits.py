"""The limits of the pack format."""

KIB = 1024
MIB = 1024 * KIB

PACK_BYTES = 64 * MIB
UNPACKED_BYTES = 256 * MIB
MANIFEST_BYTES = 256 * KIB
WINDOW_BYTES = 8 * MIB
RECORDS = 250_000
TEXT_BYTES = 64 * KIB
LIST_ITEMS = 10_000
#: All the values in all of a pack's lists. It bounds the memory that a small, well-compressed file can claim.
LIST_VALUES = 3_000_000
#: Where screening gives up and refuses, so that text made of findings can't keep it busy.
FINDINGS = 50_000
SKILL_FILES = 1000
FILE_BYTES = 8 * MIB
SKILL_BYTES = 32 * MIB
PATH_CHARS = 200
#: Of one warning.
TRIGGERS = 64
PATTERN_CHARS = 4000

ID_CHARS = 512
NAME_PART_CHARS = 64
VERSION_CHARS = 64
LABEL_CHARS = 200
