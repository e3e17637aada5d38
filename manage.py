#!/usr/bin/env python
"""The same as the `studyplatform` command."""

from studyplatform.cli import main

if __name__ == "__main__":
    main()
