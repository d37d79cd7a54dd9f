"""What can be done with a dataset. Each kind has its settings, its run and its records."""
