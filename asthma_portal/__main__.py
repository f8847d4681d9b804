"""The entry point of `python -m asthma_portal`."""

from asthma_portal.cli import main

main()
