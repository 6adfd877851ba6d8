"""Places and conditions, and the judge that evaluates them."""
