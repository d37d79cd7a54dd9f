"""The sections of pages. Each has `show(part)`, which draws nothing where it does not apply."""
