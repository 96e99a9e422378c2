"""A lean executor, for nodes that wake 50 times a second or more.

At each wake-up rclpy's own gathers every entity anew, and wraps the callback in a coroutine. For an idle stack that
costs more than all of its callbacks. This one serves in the same order, but gathers once.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node


def dispatch(nodes: Sequence[Node]) -> None:
    """Serve the timers, subscriptions, guards and services that the nodes have now, for ever; but no clients."""
    timers, subscriptions, guards, services = (
        [entity for node in nodes for entity in getattr(node, kind)]
        for kind in ("timers", "subscriptions", "guards", "services")
    )
    waiting = rclpy_implementation.WaitSet(
        len(subscriptions), len(guards), len(timers), 0, len(services), 0, nodes[0].context.handle
    )
    kinds: dict[str, tuple[list, Callable[[Any], None]]] = {
        "timer": (timers, _fire),
        "subscription": (subscriptions, _deliver),
        "guard_condition": (guards, lambda guard: guard.callback()),
        "service": (services, _answer),
    }
    watches, handlers = [], {}
    for kind, (entities, serve) in kinds.items():
        watches += [partial(getattr(waiting, f"add_{kind}"), entity.handle) for entity in entities]
        handlers[kind] = {entity.handle.pointer: partial(serve, entity) for entity in entities}
    while True:
        waiting.clear_entities()
        for watch in watches:
            watch()
        waiting.wait(-1)
        for kind, by_pointer in handlers.items():
            for pointer in waiting.get_ready_entities(kind):
                by_pointer[pointer]()


def _fire(timer: Any) -> None:
    if timer.is_ready():
        timer.handle.call_timer()
        timer.callback()


def _deliver(subscription: Any) -> None:
    if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
        subscription.callback(taken[0])


def _answer(service: Any) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request)
    if header is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)
