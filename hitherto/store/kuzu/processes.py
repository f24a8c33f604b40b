"""Starting a process that runs Kùzu for this one, and ends when this one does."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from typing import BinaryIO


def started(module: str) -> subprocess.Popen[bytes]:
    """A process that runs a module, with pipes to its standard input and output."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, str(os.getpid())],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        start_new_session=True,  # Ctrl-C is for the caller, who then stops it
    )


def attach_to_parent() -> BinaryIO:
    """In such a process, see that it ends with its parent, and return the stream for replies."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the store's text
    threading.Thread(target=_watch, args=[int(sys.argv[1])], daemon=True).start()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing that is printed gets among the replies
    return replies


def _watch(pid: int) -> None:
    """End this process when its parent ends, even in the middle of a query."""
    import psutil

    try:
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    finally:
        os._exit(0)
