"""Where the `reprise` command starts."""

import os
import sys

from reprise_io.stop_button import press


def main() -> None:
    if sys.argv[1:] == ["stop"]:  # The arm must not wait while the rest is imported.
        press(os.environ.get("ROS_DOMAIN_ID") or 0, os.environ.get("ROS_NAMESPACE", ""))

    from reprise_bringup import cli

    cli.main()


if __name__ == "__main__":
    main()
