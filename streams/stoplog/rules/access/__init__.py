"""Who may use which tool or model, and with what arguments."""
