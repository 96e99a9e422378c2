import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count, islice
from threading import Thread

import cv2
import numpy as np
import pytest

from reprise_io.errors import BadInput
from torobo_bridge.camera.capture import CameraSettings, frames

BGR = np.zeros((120, 160, 3), np.uint8)
BGR[:, :80], BGR[:, 80:] = (0, 0, 220), (220, 0, 0)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("0", "device"),
        ("/dev/video2", "device"),
        ("/cam/image_raw", "topic"),
        ("a.mp4", "file"),
        ("rtsp://h", "stream"),
    ],
)
def test_a_source_is_known_by_its_name(source, kind):
    assert CameraSettings(source=source).kind == kind


def test_a_password_is_kept_out_of_what_is_said():
    assert CameraSettings(source="rtsp://me:p@ss@cam:554/live?token=1").label == "rtsp://cam:554"


def test_a_file_plays_again_and_again_cropped_and_in_rgb(tmp_path):
    video = cv2.VideoWriter(path := str(tmp_path / "table.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 100, (160, 120))
    for _ in range(3):
        video.write(BGR)
    video.release()
    played = np.array([*islice(frames(CameraSettings(source=path, crop=(0, 10, 64, 48), width=32)), 7)])
    assert played.shape == (7, 24, 32, 3) and np.abs(played - [220, 0, 0]).max() < 6
    with pytest.raises(BadInput, match="not within the 160x120 frame"):
        next(frames(CameraSettings(source=path, crop=(100, 0, 64, 48))))
    with pytest.raises(BadInput, match="is no video file"):
        next(frames(CameraSettings(source=str(tmp_path / "none.avi"))))


def test_a_stream_that_breaks_off_is_taken_up_again():
    visits = count(1)

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            jpeg = cv2.imencode(".jpg", np.full_like(BGR, 50 * next(visits)))[1].tobytes()
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=cut\r\n\r\n")
            for _ in range(5):
                self.wfile.write(
                    b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n" % (len(jpeg), jpeg)
                )
                time.sleep(0.01)

    with HTTPServer(("127.0.0.1", 0), Camera) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        shades = [
            frame.mean() for frame in islice(frames(CameraSettings(source=f"http://127.0.0.1:{server.server_port}")), 7)
        ]
        server.shutdown()
    assert shades[0] == pytest.approx(50, abs=2) and shades[-1] == pytest.approx(100, abs=2)
