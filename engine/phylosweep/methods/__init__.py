"""Criteria, tree methods, support methods and simulators as functions, ours and the user's."""
