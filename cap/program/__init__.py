"""Untrusted programs: the static check and the confined runtime."""
