"""The benchmarks that run.py drives. Each has parts that measure, targets and tables."""
