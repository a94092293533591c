"""The `gputime` command, which is a program in the package."""

import os
import signal
import sys

from gputime._native import programs


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    # `gputime audit` runs timers in this Python, which has the user's packages.
    os.environ.setdefault("GPUTIME_PYTHON", sys.executable)
    os.execv(programs() / "gputime", ["gputime", *sys.argv[1:]])


if __name__ == "__main__":
    main()
