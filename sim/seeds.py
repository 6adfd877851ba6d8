"""Which seeds are kept for what. Apart from the simulator, so that `--help` need not import it."""

LAST_FIRST_SEED = 2**31
"""Rehearsals that users ask for start at or under this, and so end under 2**32, where repair practises."""
CERTIFICATION_SEEDS = range(2**40, 2**53)
"""They end where JSON's numbers stop being exact."""
