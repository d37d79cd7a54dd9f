"""Trees: their representation, distance methods and random generators."""
