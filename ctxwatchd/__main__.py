"""The entry point. Commands that run at every prompt are dispatched before anything heavy is imported."""

import sys

_QUICK = ("hook", "init", "statusline")


def main() -> int:
    arguments = sys.argv[1:]
    if arguments and arguments[0] in _QUICK and not {"--help", "-h"} & set(arguments):
        command = __import__(f"ctxwatchd.quick.{arguments[0]}", fromlist=["main"])
        return int(command.main(arguments[1:]))
    from ctxwatchd.cli.main import run

    return run(arguments)


if __name__ == "__main__":
    sys.exit(main())
