"""From a traced graph to a program of plain data."""
