#!/usr/bin/env python
"""Django's usual entry point. It is the same program as ./run and asthma-portal."""

from asthma_portal.cli import main

if __name__ == "__main__":
    main()
