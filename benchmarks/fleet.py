#!/usr/bin/env python3
"""The same as `run.py fleet --only report`."""

import sys

from run import main

sys.exit(main(["fleet", "--only", "report", *sys.argv[1:]]))
