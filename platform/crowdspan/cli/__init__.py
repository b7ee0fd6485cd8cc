"""The `crowdspan` command. Each module of this package adds its own subcommands."""

import os
import signal
import sys

from django.core.exceptions import ImproperlyConfigured

from crowdspan.bootstrap import set_up


def main() -> int:
    # Its output is JSON and users' text, which are UTF-8 whatever the locale is.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        set_up()
        from crowdspan.cli.dispatch import dispatch

        return dispatch(sys.argv[1:])
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ImproperlyConfigured, OSError) as error:
        print(f"crowdspan: {error}", file=sys.stderr)
        return 1
