"""The `cleat` command, which is the C program that the wheel carries."""

from __future__ import annotations

import os
import signal
import subprocess
import sys

from ._library import native_file
from .errors import FileError


def main() -> None:
    try:
        program = str(native_file("cleat.exe" if sys.platform == "win32" else "cleat"))
    except FileError as error:
        sys.exit(f"cleat: {error}")
    if sys.platform == "win32":
        # Windows cannot replace a process. Ctrl-C reaches both, and is for the program to answer.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program, *sys.argv[1:]]))
    else:
        for ignored in (signal.SIGPIPE, signal.SIGXFSZ):  # By Python, which would pass that on.
            signal.signal(ignored, signal.SIG_DFL)
        os.execv(program, [program, *sys.argv[1:]])


if __name__ == "__main__":
    main()
