"""Rules that a policy's author writes as conditions."""
