"""The Kafka ACLs of each role. Run it as a user who may alter ACLs:

    python ops/acls.py --brokers HOST:PORT --kafka-config admin.properties worker=stoplog runtime=agents:team-a

Each argument is ROLE=USER. A runtime's is ROLE=USER:NAME, with the name of its reply topic. With --print, it only
lists what it would grant.
"""

import argparse
import signal
import sys

from confluent_kafka import KafkaException
from confluent_kafka.admin import AclBinding

from stoplog.kafka.connection import Connection, KafkaError

# The operations, the type of resource, and its name. A name that ends in * is a prefix.
CREATE = "CREATE DESCRIBE DESCRIBE_CONFIGS"
HISTORY = [("READ", "TOPIC", f"{{prefix}}.{topic}") for topic in ("events", "decisions", "policies", "overrides")]
SEND = [("WRITE", "TOPIC", "{prefix}.events")]
RESTORED = (".events", ".decisions", ".policies", ".overrides", ".restore", "-sessions-changelog", "-budgets-changelog")
ROLES = {
    "worker": [
        (f"READ {CREATE} ALTER_CONFIGS", "TOPIC", "{prefix}.events"),
        (f"WRITE {CREATE} ALTER_CONFIGS", "TOPIC", "{prefix}.decisions"),
        (f"READ {CREATE}", "TOPIC", "{prefix}.policies"),
        (f"READ {CREATE}", "TOPIC", "{prefix}.overrides"),
        (f"READ WRITE {CREATE}", "TOPIC", "{prefix}-sessions-changelog"),
        (f"READ WRITE {CREATE}", "TOPIC", "{prefix}-budgets-changelog"),
        ("WRITE", "TOPIC", "{prefix}.replies.*"),
        ("READ", "GROUP", "{prefix}"),
        ("WRITE", "TRANSACTIONAL_ID", "{prefix}-*"),
    ],
    "runtime": [*SEND, ("READ", "TOPIC", "{prefix}.replies.{name}")],
    "approver": [*SEND, *HISTORY],  # a gateway's too
    "auditor": [*HISTORY, ("READ", "TOPIC", "{prefix}-budgets-changelog")],  # `export` keeps the totals
    "forwarder": [*HISTORY, ("READ", "GROUP", "{prefix}.forward.*")],  # a gateway's too, if a forwarder uses it
    "shadow": [
        *HISTORY,
        (f"READ WRITE {CREATE}", "TOPIC", "{prefix}.shadow.*"),
        ("WRITE", "TRANSACTIONAL_ID", "{prefix}.shadow.*"),
    ],
    "restorer": [(f"READ WRITE {CREATE} ALTER_CONFIGS", "TOPIC", f"{{prefix}}{topic}") for topic in RESTORED],
    "admin": [  # a gateway's too, if administrators use it
        (f"READ WRITE {CREATE}", "TOPIC", "{prefix}.policies"),
        (f"READ WRITE {CREATE}", "TOPIC", "{prefix}.overrides"),
        ("READ", "TOPIC", "{prefix}-budgets-changelog"),  # where partitions say that they have adopted an override
        # `erase` finds sessions whose events are gone there, and says how long their rows stay.
        ("READ DESCRIBE_CONFIGS", "TOPIC", "{prefix}-sessions-changelog"),
        (CREATE, "TOPIC", "{prefix}.replies.*"),
        ("DELETE", "TOPIC", "{prefix}.events"),  # these four are for `trim`
        ("DELETE", "TOPIC", "{prefix}.decisions"),
        ("READ DELETE", "TOPIC", "{prefix}.shadow.*"),
        ("DESCRIBE", "GROUP", "{prefix}.forward.*"),
        *SEND,  # a halt ends the held calls
        *HISTORY,
    ],
}
# librdkafka looks up its group's coordinator, although the group is never joined.
EVERY_ROLE = [("DESCRIBE", "GROUP", "{prefix}.reader")]


def bindings(grant, prefix):
    role, _, user = grant.partition("=")
    user, _, name = user.rpartition(":") if role == "runtime" else (user, "", "")
    if role not in ROLES or not user:
        sys.exit(f"{grant}: write ROLE=USER with one of {', '.join(ROLES)}, and for a runtime runtime=USER:NAME")
    for operations, kind, pattern in ROLES[role] + EVERY_ROLE:
        resource = pattern.removesuffix("*").format(prefix=prefix, name=name)
        match = "PREFIXED" if pattern.endswith("*") else "LITERAL"
        for operation in operations.split():
            yield kind, resource, match, f"User:{user}", "*", operation, "ALLOW"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("grants", nargs="+", metavar="ROLE=USER")
    parser.add_argument("--brokers")
    parser.add_argument("--prefix", default="stoplog")
    parser.add_argument("--kafka-config")
    parser.add_argument("--print", action="store_true")
    options = parser.parse_args()
    wanted = list(dict.fromkeys(each for grant in options.grants for each in bindings(grant, options.prefix)))
    if not options.print:
        try:
            admin = Connection(options.brokers, options.prefix, options.kafka_config).admin()
            for created in admin.create_acls([AclBinding(*each) for each in wanted], request_timeout=30).values():
                created.result()
        except (KafkaError, KafkaException) as error:
            sys.exit(f"The ACLs were not all created: {error}")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # a reader such as `head` may stop early
    for binding in wanted:
        print(*binding)


if __name__ == "__main__":
    main()
