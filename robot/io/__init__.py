"""Reading the files that users write."""
