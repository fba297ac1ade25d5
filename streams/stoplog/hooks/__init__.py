"""What the hooks of all coding agents share. Each runtime's own package only translates."""
