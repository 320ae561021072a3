"""`python -m abduce`."""

from abduce.cli import start

raise SystemExit(start())
