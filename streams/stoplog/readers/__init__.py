"""Only a released import path lives here."""
