"""Language models that write goals and programs."""
