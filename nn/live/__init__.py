"""The page that trains a model in the browser."""
