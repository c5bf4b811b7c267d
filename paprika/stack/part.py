"""A child of the embedded stack. It reads its settings from standard input, and prints a line once it is ready."""

import pickle
import sys

from paprika.errors import SetupError


def main(name: str, listener: str = "") -> None:
    settings = pickle.load(sys.stdin.buffer)
    try:
        if name == "hub":
            from paprika.stack.hub import run_hub

            run_hub(settings, int(listener), _ready)
        else:
            from paprika.stack.worker import run_worker

            run_worker(settings, _ready)
    except SetupError as error:
        sys.exit(f"Error: {error}")


def _ready() -> None:
    print("ready", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
