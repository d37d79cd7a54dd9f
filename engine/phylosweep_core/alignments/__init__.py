"""Aligned sequences, their alphabets and their site patterns."""
