"""Every limit that a user can meet."""

MIB = 1 << 20

EVENT_BYTES = 4 * MIB
POLICY_BYTES = MIB
RECORD_BYTES = 8 * MIB
# A decision or row travels with a key, headers and framing, and all of that must fit one record.
VALUE_BYTES = RECORD_BYTES - (64 << 10)
# What the rules of one session may keep in its head, plus what one event may write beside it.
STATE_BYTES = 4 * MIB
USAGES_AT_ONCE = 1_000  # in one request to a gateway
JSON_DEPTH = 64
ID_CHARACTERS = 256
KEY_BYTES = 4 * ID_CHARACTERS
PATH_CHARACTERS = 4_096
DISK_PATHS = 1_024  # 64 that a call names, and the links on the way to them
TOKENS = 10**15
DOLLARS = 10**12

REMEMBERED_IDS = 1_000
HELD_CALLS = 100
CALLERS_PER_ASK = 100
HOLDS_PER_ROW = 2_000
NOTE_CHARACTERS = 1_000  # the reason for an answer or an override
THINGS_REMEMBERED = 20  # by one grant

EXEMPTION_DAYS = 30
REQUESTS_REMEMBERED = 256  # overrides whose retries are recognised
OVERRIDES_STALE_SECONDS = 30
SESSIONS_PER_ERASURE = 2_000  # in one record of the overrides; more take several

# Events that wait for slow work, or behind an event that does. A session's room takes all that `send` has in flight.
PARKED_EVENTS, PARKED_BYTES = 4_096, 80 * MIB
PARKED_EVENTS_PER_WORKER, PARKED_BYTES_PER_WORKER = 20_000, 320 * MIB
# What one worker does at the same time, beside its loop.
JUDGE_CALLS, CLASSIFIER_CALLS, EVALUATORS = 128, 2, 4
LOOKUP_CALLS = 128  # to each service

LOOKUP_BYTES, LOOKUPS_PER_EVENT = 16_384, 16  # the bytes are of a question, and of an answer

MEMORIES = 64
# For each memory and session.
MEMORY_KEYS = MEMORY_VALUES = 10_000
MEMORY_VALUE_BYTES = 256 << 10
MEMORY_COLLECTION_BYTES = 2 * MIB  # under one key
KNOWN_WORDS = 50_000
KNOWN_PATHS = 2_000
NAMED_CHARACTERS = 128 * 1_024  # of the words in a session that may have been paths

# Of an expired session, so that no transaction grows with a session's length.
ROWS_CLEARED_PER_EVENT = 64
ROWS_CLEARED_PER_SWEEP = 1_000
