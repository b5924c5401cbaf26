"""The registry's limits and lifetimes."""

from datetime import timedelta

from mindpack.limits import KIB, MIB

TOKEN_DAYS = 90
#: How long a running server may go on accepting a token after its revocation.
TOKEN_CACHE_SECONDS = 1.0
SESSION_LIFE = timedelta(days=30)
#: Past this many signed-in browsers for one token, the oldest is signed out.
SESSIONS_A_TOKEN = 1000
#: For one token or address, in one worker process. Metadata and downloads are not counted.
WRITES_A_MINUTE = 120
READS_A_MINUTE = 1200

#: Requests with a body that one worker takes at once, with a token and without. A slow sender holds a thread, so
#: together they stay below THREADS, and reading goes on whatever senders do.
SENDERS, OPEN_SENDERS, THREADS = 32, 16, 64

#: What a publish may carry beside the pack.
FORM_BYTES = 1 * MIB
JSON_BYTES = 64 * KIB
VERSIONS_A_PACK = 10_000
#: How long a request waits for its turn to write, or to unpack a pack.
WAIT_SECONDS = 30

ROOT_LIFE = timedelta(days=3650)
TIMESTAMP_LIFE = timedelta(days=7)
TIMESTAMP_RENEWED_AFTER = timedelta(days=1)
#: Of targets, bins and snapshot, which are signed again half way through.
METADATA_LIFE = timedelta(days=90)
#: Replaced metadata stays this long, for clients that are half way through an update.
GRACE = timedelta(minutes=15)

DOWNLOAD_CACHE_BYTES = 32 * MIB
CACHED_FILE_BYTES = 1 * MIB
#: Counted in unpacked bytes of the packs that pages show.
PAGE_CACHE_BYTES = 32 * MIB
#: Likewise, of the packs that the hosted query has indexed.
QUERY_CACHE_BYTES = 64 * MIB
#: Counted in changed records, over all the pairs of releases that were compared.
CACHED_CHANGES = 100_000
