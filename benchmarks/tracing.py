#!/usr/bin/env python3
"""The same as `run.py tracing`."""

import sys

from run import main

sys.exit(main(["tracing", *sys.argv[1:]]))
