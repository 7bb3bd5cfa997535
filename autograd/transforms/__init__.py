"""Derivatives of graphs (gradients) and of functions (grad, gradcheck), over nests of numbers."""
