"""The one client, which checks and waits in process, over HTTP or through Kafka."""
