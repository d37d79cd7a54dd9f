"""How near a fit comes to the process that generated the data."""
