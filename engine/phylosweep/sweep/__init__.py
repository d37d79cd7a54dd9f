"""Running a study: tasks, workers and the store."""
