"""The loop: models, program check and sandbox, rehearsal, repair and the command line."""
