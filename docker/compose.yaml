# `exec` skips the entrypoint: docker compose exec sim /ros_entrypoint.sh reprise goal photo.png
name: reprise

x-stack: &stack
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  environment:
    - ROS_DOMAIN_ID
  volumes:
    - type: bind
      source: ${REPRISE_DATA:-..}
      target: /data
      bind:
        create_host_path: false  # Docker would make it root's, and the container could not write there.

services:
  sim:
    <<: *stack
    shm_size: 512m  # Each DDS participant takes 16 MB, and Docker gives 64 in all.

  # Name it (`docker compose up real`): the profile alone would start `sim` as well.
  real:
    <<: *stack
    profiles: [real]
    command: [reprise, up, real, --config, "${REPRISE_CONFIG:-ros2_control}"]
    # The arm's driver is reached over the host's loopback and shared memory. DDS goes no further.
    network_mode: host
    ipc: host
    # Shared memory works only between processes of one user, so this must be the driver's.
    user: "${REPRISE_USER:-1000:1000}"
    group_add: ["${REPRISE_VIDEO_GID:-video}"]
    devices:
      - ${REPRISE_CAMERA:-/dev/video0}:/dev/video0
