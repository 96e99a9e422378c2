"""The attention node: for the goal photo and for each still frame, a mask of what matters."""

from collections import deque

from sensor_msgs.msg import Image

from reprise_io import ros, topics
from reprise_io.errors import BadInput
from reprise_io.images import Rgb, decode
from reprise_io.settings import Settings
from reprise_io.stamps import SECOND, nanoseconds
from visual_attention.relevance import Attention

LATELY = SECOND // 2
"""A change since a frame so recent is motion."""


class AttentionSettings(Settings):
    model: str = "shipped"
    """Or a file."""


class AttentionNode(ros.ConfiguredNode[AttentionSettings]):
    def __init__(self) -> None:
        super().__init__("attention", AttentionSettings)
        self.model = Attention.named(self.settings.model)
        self.lately: deque[tuple[int, Rgb]] = deque(maxlen=100)
        """The stamps and pictures of recent frames."""
        self.masked: tuple[Rgb, Image] | None = None
        """The picture for which a mask was last worked out, and that mask."""
        self.masks = self.create_publisher(Image, topics.MASK, ros.COMMANDS)
        self.create_subscription(Image, topics.GOAL, self.on_goal, ros.COMMANDS)
        self.create_subscription(Image, topics.CAMERA, self.on_frame, ros.FRAMES)
        self.status = ros.StatusPublisher(self, topics.ATTENTION_STATUS, "watching")

    def on_goal(self, goal: Image) -> None:
        if (photo := self.read(goal)) is not None:
            mask = ros.image_message(self.model.mask(photo), nanoseconds(goal.header.stamp))
            mask.header.frame_id = ros.goal_name(goal)
            self.masks.publish(mask)

    def on_frame(self, frame: Image) -> None:
        """While a hand or the arm moves over the table there is no mask, so the planner waits."""
        if (photo := self.read(frame)) is None:
            return
        now, picture = nanoseconds(frame.header.stamp), self.model.picture(photo)
        # The oldest shows slow motion best, whatever the camera's rate.
        before = next((old for then, old in self.lately if 0 < now - then < LATELY), picture)
        self.lately.append((now, picture))
        if self.model.stirs(before, picture):
            self.report("waiting", "something moves over the table")
            return
        if not self.masked or self.masked[1].width != frame.width or self.model.stirs(self.masked[0], picture):
            self.masked = picture, ros.image_message(self.model.mask_of(picture, photo.shape[1::-1]), now)
            known = self.model.knows(picture)
            self.status.warning = "" if known else "this is not the view that it was trained on, so it hides nothing"
        self.masked[1].header = frame.header
        self.masks.publish(self.masked[1])
        self.report("watching")

    def read(self, message: Image) -> Rgb | None:
        try:
            return decode(message)
        except BadInput as error:
            self.report("blind", str(error))
            return None

    def report(self, state: str, reason: str = "") -> None:
        if state != self.status.state:
            self.status.set(state, reason=reason)


def main() -> None:
    ros.spin(lambda: [AttentionNode()])


if __name__ == "__main__":
    main()
