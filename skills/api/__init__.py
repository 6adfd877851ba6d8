"""What a program sees. All but `requests` runs inside the sandbox."""
