"""Topics, clients and the local broker. The only package that imports confluent-kafka, but for the writer."""
