"""A script for each page, which `server.entry` lists."""
