"""The skills that ship with caprig."""
