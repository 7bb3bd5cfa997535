"""`fit`, and the two engines that take its steps."""
