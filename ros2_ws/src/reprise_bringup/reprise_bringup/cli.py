"""The `reprise` command."""

import atexit
import gc
import os
import signal
import sys

import typer

from reprise_bringup.commands import evaluating, learning, measuring, operating, preparing, recording, running
from reprise_bringup.errors import StackError
from reprise_io.errors import BadInput

app = typer.Typer(
    help="Show a robot arm a photo of how the table should look.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    running.demo, operating.up, operating.goal, operating.snap, operating.enable, operating.stop, operating.rest,
    preparing.setup, preparing.doctor, operating.stand_in, running.plan,
    recording.collect, recording.record, recording.inspect, recording.replay,
):  # fmt: skip
    app.command()(command)
app.add_typer(learning.train, name="train")
app.command("eval")(evaluating.evaluate)
app.command()(measuring.paper)
app.command()(measuring.bench)

ROS_MODULES = ("rclpy", "builtin_interfaces", "diagnostic_msgs", "sensor_msgs", "std_msgs", "trajectory_msgs")


def main() -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # A script starts its background jobs deaf to SIGINT.
        signal.signal(stop, signal.default_int_handler)
    atexit.register(gc.freeze)  # Or Python would spend half a second on collecting torch, only to exit.
    middleware = os.environ.pop("RMW_IMPLEMENTATION", None)  # ROS reads it on import. Only Fast DDS has our profile.
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="reprise", standalone_mode=False, obj=middleware))
    except typer.TyperException as error:
        _fail(f"{error.format_message()} See --help.", 2)
    except typer.Abort:
        _fail("a question was not answered.", 2)
    except BadInput as error:
        _fail(str(error), 2)
    except StackError as error:
        _fail(str(error), 1)
    except SystemError as error:  # numba wraps a Ctrl-C that comes during a call.
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        if not isinstance(cause, KeyboardInterrupt):
            raise
        sys.exit(130)
    except ModuleNotFoundError as error:
        if error.name not in ROS_MODULES:
            raise
        _fail("this command needs ROS 2. Source ROS 2 Jazzy, or install reprise with its [ros] extra.", 2)


def _fail(message: str, status: int) -> None:
    print("error:", *message.splitlines(), file=sys.stderr)
    sys.exit(status)
