"""Criteria that choose among fitted models."""
