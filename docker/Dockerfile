FROM ros:jazzy-ros-base

# pybullet has no wheel for Python 3.12, hence the compiler. ROS's archive keeps no old versions to pin.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends g++ python3-dev python3-venv ros-jazzy-control-msgs \
    && rm -rf /var/lib/apt/lists/*

# rclpy needs the system's packages.
RUN python3 -m venv --system-site-packages /opt/reprise
ENV PATH=/opt/reprise/bin:$PATH

# These two are slow, so they come before the sources. PyPI's torch would bring gigabytes of CUDA.
RUN pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu torch==2.13.0 \
    && pip install --no-cache-dir pybullet==3.2.7

WORKDIR /usr/src/reprise
COPY . .
# Without the [ros] extra, whose wheels would shadow this image's ROS.
RUN pip install --no-cache-dir .

# The base image's user has id 1000, as the owner of a mounted folder usually does.
RUN usermod --append --groups video ubuntu && install -d -o ubuntu -g ubuntu /data
USER 1000
WORKDIR /data

# The prefix lets `ros2 launch` find the packages. The venv is root's, and another user id has no home to write in.
ENV AMENT_PREFIX_PATH=/opt/reprise \
    NUMBA_CACHE_DIR=/tmp/numba \
    ROS_HOME=/tmp/ros

# On SIGTERM `ros2 launch` leaves its nodes to be killed, which would cut a bag short.
STOPSIGNAL SIGINT
ENTRYPOINT ["/ros_entrypoint.sh"]
CMD ["reprise", "up", "sim"]
