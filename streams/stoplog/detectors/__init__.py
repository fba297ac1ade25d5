"""Finding secrets, personal data, injections, Unicode tricks and domains in text."""
