"""Telling whose code something is: this library's, another library's, or the user's own.

trust    which libraries are known to be pure
shipped  this library's classes as they were on import
"""
