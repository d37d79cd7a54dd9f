"""Simulation of alignments along trees."""
