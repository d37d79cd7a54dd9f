"""A script for each page, which `catalogue` lists."""
