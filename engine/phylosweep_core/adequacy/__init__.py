"""Whether a fitted model could have made the data: a parametric bootstrap."""
