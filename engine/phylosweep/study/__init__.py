"""Study files: reading, checking and expanding them into conditions."""
