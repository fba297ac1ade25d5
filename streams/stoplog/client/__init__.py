"""What every caller of `check` and `wait` shares, in process or through Kafka."""
