"""The lock that lets one thread at a time use LLVM. Importing this file does not load LLVM."""

import os
from threading import Event, RLock

llvm_loaded = Event()
llvm_lock = RLock()
"""Held while LLVM is loaded or at work. A fork waits for it, so no child finds LLVM half done."""
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=llvm_lock.acquire,
        after_in_parent=llvm_lock.release,
        after_in_child=llvm_lock.release,
    )
