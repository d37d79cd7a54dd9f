"""Substitution models: their names, parameters and transition probabilities."""
