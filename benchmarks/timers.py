#!/usr/bin/env python3
"""The same as `run.py timers`."""

import sys

from run import main

sys.exit(main(["timers", *sys.argv[1:]]))
