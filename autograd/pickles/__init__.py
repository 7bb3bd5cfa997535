"""Opening what earlier releases pickled. A pickle names the module of each class and function.

moved       lets the old name of a module lead to where its contents are now
old_graphs  rebuilds the nodes of versions 0.1.0 and 0.2.0, which had another shape
"""
