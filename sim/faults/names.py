"""The faults that `--fault` takes."""

FAULTS = ("slip", "shove", "knock", "block", "empty-grasp", "intruder", "freeze", "bump")
