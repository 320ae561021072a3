"""`python -m abduce`."""

from abduce.cli import main

raise SystemExit(main())
