"""From a program to instructions, and the memory in which they run."""
