"""Deciding. Nothing here touches Kafka, a clock, a random source, a disk or the network."""
