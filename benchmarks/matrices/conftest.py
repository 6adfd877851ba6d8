"""Every case of the tests that CI runs on a sample. `make matrices` runs them, with the tests' fixtures."""

from conftest import *  # noqa: F403
from conftest import _no_keys, _own_ledger  # noqa: F401
