"""Telling objects apart in the soft depth of a stereo camera, with small networks trained in simulation."""
