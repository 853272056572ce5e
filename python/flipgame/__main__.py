"""The `flipgame` command."""

import sys

from ._native import run_command


def main() -> None:
    sys.exit(run_command(sys.argv))


if __name__ == "__main__":
    main()
