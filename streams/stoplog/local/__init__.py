"""The local engine: the kernel and the gateway in one process, with files in place of Kafka."""
