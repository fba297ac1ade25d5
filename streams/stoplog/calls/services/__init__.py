"""Calls to hosted services: Git, Drive, mail and calendars."""
