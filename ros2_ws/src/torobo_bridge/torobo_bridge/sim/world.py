"""The simulated cell in PyBullet: a torque-driven arm, a table, and blocks held by friction alone."""

from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from reprise_io.errors import BadInput
from reprise_io.trajectory import PERIOD
from torobo_bridge.arm import Arm
from torobo_bridge.pid import SERVO_PERIOD, Pid
from torobo_bridge.sim.bullet import STDOUT, Bullet, pb, silenced
from torobo_bridge.sim.camera import TABLE_CENTRE, TABLE_HALF, View, block_solid
from torobo_bridge.sim.clutter import clutter_solids
from torobo_bridge.sim.raycast import PLAIN, SOLID
from torobo_bridge.sim.scene import Block, BlockState, Layout, Mess, Place, Snapshot, Stack, places, rgb

SERVO_STEPS = round(PERIOD / SERVO_PERIOD)
RAMP = np.arange(1, SERVO_STEPS + 1)[:, None] / SERVO_STEPS
DENSITY = 650
GRIP_FORCE, GRIP_SPEED = 0.4, 3.125
"""As a share of the gripper's greatest, and in whole strokes a second."""


class World:
    def __init__(self, arm: Arm, window: bool = False) -> None:
        self.arm = arm
        self._sim, self._model = Bullet(window), Bullet()
        self._sim.configureDebugVisualizer(pb.COV_ENABLE_GUI, 0)
        self._sim.resetDebugVisualizerCamera(1.2, 60, -25, (0.3, 0, 0.25))
        # What the servo knows of the arm is kept apart from the arm, so that it stays blind to a payload.
        self._model.setGravity(0, 0, -9.81)
        self._model_robot = self._load_urdf(self._model)
        self.reset({}, [])

    def reset(self, blocks: dict[str, Block], layout: Layout, clutter: Mess = ()) -> None:
        """Start afresh, with the arm at rest. Nothing carries over, so a run repeats exactly."""
        self._clutter = clutter_solids(clutter)
        self._sim.resetSimulation()
        self._sim.setGravity(0, 0, -9.81)
        self._sim.setPhysicsEngineParameter(fixedTimeStep=SERVO_PERIOD, deterministicOverlappingPairs=1)
        self._table = self._body(0, {"shapeType": pb.GEOM_BOX, "halfExtents": TABLE_HALF}, TABLE_CENTRE, 0)
        self._sim.changeVisualShape(self._table, -1, rgbaColor=(*View().table, 1))
        self._load_arm()
        self.blocks, self._bodies = dict(blocks), dict[str, int]()
        for name, place in places(blocks, layout).items():
            self.add_block(name, blocks[name], place)
        self.__dict__.pop("pid", None)
        self.jammed = False
        """While it is set the fingers stay open, so that a grasp misses."""
        self._obstacle, self.since_impact = 0, 0.0
        """Seconds since the arm first met the obstacle."""
        self._target = self.arm.rest
        self.pose_arm(self.arm.rest)

    def add_block(self, name: str, block: Block, place: Place) -> None:
        shape: dict = {"shapeType": pb.GEOM_BOX, "halfExtents": block.half_extents}
        if block.shape == "cylinder":
            shape = {"shapeType": pb.GEOM_CYLINDER, "radius": block.size / 2, "height": block.size}
        body = self._body(8 * DENSITY * np.prod(block.half_extents), shape, place.centre, place.yaw)
        self._sim.changeVisualShape(body, -1, rgbaColor=(*rgb(block.colour), 1))
        self.blocks[name], self._bodies[name] = block, body

    def clear_table(self) -> None:
        for body in self._bodies.values():
            self._sim.removeBody(body)
        self.blocks, self._bodies = {}, {}

    @cached_property
    def pid(self) -> Pid:
        """Made on first use: an arm that is only posed, or has a servo of its own, needs no gains."""
        return Pid(self.arm)

    def positions(self) -> np.ndarray:
        """The arm's joints, and last the gripper's opening."""
        *angles, gripper = (state[0] for state in self._sim.getJointStates(self._robot, self._joints))
        return np.array([*angles, self.arm.opening(gripper)])

    def grip(self, opening: float) -> None:
        value = self.arm.gripper_value(self.arm.upper[-1] if self.jammed else opening)
        speed = min(GRIP_SPEED * self.arm.upper[-1], self.arm.speed[-1])
        force = GRIP_FORCE * self.arm.effort[-1]
        self._sim.setJointMotorControl2(
            self._robot, self._joints[-1], pb.POSITION_CONTROL, value, force=force, maxVelocity=speed
        )

    def step_stiffly(self, angles: np.ndarray) -> None:
        """One step of physics under a stiff position servo, as an industrial arm has, in place of the PID."""
        self._sim.setJointMotorControlArray(
            self._robot, self._joints[:-1], pb.POSITION_CONTROL, angles.tolist(), forces=self.arm.effort[:-1].tolist()
        )
        self._sim.stepSimulation()

    def tick(self, target: np.ndarray) -> None:
        """Run the servo for one control tick, ramping from the last target to this one."""
        self.grip(target[-1])
        driven, still = self._joints[:-1], np.zeros(len(target) - 1)
        gravity = self.inverse_dynamics(self.positions()[:-1], still, still)
        for goal in self._target[:-1] + RAMP * (target - self._target)[:-1]:
            position, velocity, *_ = zip(*self._sim.getJointStates(self._robot, driven), strict=True)
            torque = self.pid.torque(goal, np.array(position), np.array(velocity), gravity)
            self._sim.setJointMotorControlArray(self._robot, driven, pb.TORQUE_CONTROL, forces=torque.tolist())
            self._sim.stepSimulation()
            if self._obstacle and (self.since_impact or self._strikes(self._obstacle)):
                self.since_impact += SERVO_PERIOD
        self._target = target

    def inverse_dynamics(self, position: np.ndarray, velocity: np.ndarray, acceleration: np.ndarray) -> np.ndarray:
        """The torques that the empty-handed arm needs for a motion. No argument includes the gripper."""
        motion = ([*values.tolist(), *[0.0] * (1 + len(self._mimics))] for values in (position, velocity, acceleration))
        return np.array(self._model.calculateInverseDynamics(self._model_robot, *motion)[: len(position)])

    def set_payload(self, mass: float) -> None:
        self._sim.changeDynamics(
            self._robot, self._tool, mass=self._tool_mass + mass, localInertiaDiagonal=self._tool_inertia
        )

    def set_friction(self, share: float) -> None:
        """Dry friction in every joint, as a share of its greatest torque."""
        forces = (share * self.arm.effort[:-1]).tolist()
        self._sim.setJointMotorControlArray(self._robot, self._joints[:-1], pb.VELOCITY_CONTROL, forces=forces)

    def obstruct(self, centre: tuple[float, ...]) -> None:
        """Fix a 6 cm cube in the air, for the arm to run into."""
        self._obstacle = self._body(0, {"shapeType": pb.GEOM_BOX, "halfExtents": [0.03] * 3}, centre, 0)

    def supports(self) -> dict[str, list[str | None]]:
        """What bears each block's weight: other blocks by name, and None for the table."""
        names: dict[int, str | None] = {self._table: None} | {body: name for name, body in self._bodies.items()}
        found = {}
        for name, body in self._bodies.items():
            contacts = self._sim.getContactPoints(body)
            below = {
                other for _, _, other, _, _, _, _, normal, _, force, *_ in contacts if normal[2] > 0.7 and force > 0
            }
            found[name] = [names[other] for other in sorted(below) if other in names]
        return found

    def snapshot(self) -> Snapshot:
        poses = {name: self._sim.getBasePositionAndOrientation(body) for name, body in self._bodies.items()}
        blocks = {name: BlockState(centre=centre, quaternion=turn) for name, (centre, turn) in poses.items()}
        return Snapshot(joints=self.positions().tolist(), blocks=blocks)

    def set_down(self, stack: Stack) -> None:
        """Put blocks somewhere else, as a bystander's hand would."""
        for name, place in places(self.blocks, [stack]).items():
            turn = pb.getQuaternionFromEuler((0, 0, place.yaw))
            self._sim.resetBasePositionAndOrientation(self._bodies[name], place.centre, turn)

    def pose_arm(self, positions: np.ndarray) -> None:
        gripper = self.arm.gripper_value(positions[-1])
        values = dict(zip(self._joints, [*positions[:-1], gripper], strict=True))
        for joint, value in (values | {mimic: ratio * gripper for mimic, ratio in self._mimics.items()}).items():
            self._sim.resetJointState(self._robot, joint, value)

    def restore(self, snapshot: Snapshot) -> None:
        """Pose everything as in a snapshot, to draw it."""
        self.pose_arm(np.array(snapshot.joints))
        for name, state in snapshot.blocks.items():
            self._sim.resetBasePositionAndOrientation(self._bodies[name], state.centre, state.quaternion)

    def solids(self) -> np.ndarray:
        """What the camera sees of the arm, the blocks and the clutter."""
        rows = [
            block_solid(self.blocks[name], state.centre, Rotation.from_quat(state.quaternion).as_matrix())
            for name, state in self.snapshot().blocks.items()
        ]
        for _, link, kind, size, _, offset, twist, colour, *_ in self._sim.getVisualShapeData(self._robot):
            if kind not in (pb.GEOM_BOX, pb.GEOM_CYLINDER):
                continue
            frame = self._sim.getLinkState(self._robot, link, 0, 1)[4:6] if link >= 0 else (self._base, (0, 0, 0, 1))
            centre, turn = pb.multiplyTransforms(*frame, offset, twist)
            is_round = kind == pb.GEOM_CYLINDER
            half = (size[1], size[1], size[0] / 2) if is_round else np.divide(size, 2)
            rows.append(
                (centre, np.reshape(pb.getMatrixFromQuaternion(turn), (3, 3)), half, is_round, colour[:3], PLAIN)
            )
        return np.append(np.array(rows, SOLID), self._clutter)

    def _strikes(self, body: int) -> bool:
        return any(force > 0 for *_, force, _, _, _, _ in self._sim.getContactPoints(self._robot, body))

    def _body(self, mass: float, shape: dict, centre: tuple[float, ...], yaw: float) -> int:
        collision = self._sim.createCollisionShape(**shape)
        body = self._sim.createMultiBody(
            mass, collision, -1, centre, pb.getQuaternionFromEuler((0, 0, yaw)), useMaximalCoordinates=True
        )
        # Without friction anchors, stacks creep by millimetres.
        self._sim.changeDynamics(body, -1, lateralFriction=0.8, frictionAnchor=1)
        return int(body)

    def _load_urdf(self, sim: Bullet) -> int:
        path, self._base = self.arm.settings.urdf, (0, 0, -self.arm.settings.table)
        try:
            with silenced(STDOUT):
                robot = sim.loadURDF(str(path), self._base, useFixedBase=True, flags=pb.URDF_USE_INERTIA_FROM_FILE)
        except pb.error:
            raise BadInput(f"PyBullet cannot load {path}. Its meshes must be at paths relative to it.") from None
        for link in range(sim.getNumJoints(robot)):  # PyBullet would make a bare frame, such as tool0, weigh 1 kg.
            if sim.getJointInfo(robot, link)[12].decode() in self.arm.description.massless:
                sim.changeDynamics(robot, link, mass=1e-3, localInertiaDiagonal=[1e-6] * 3)
        return int(robot)

    def _load_arm(self) -> None:
        robot = self._robot = self._load_urdf(self._sim)
        links = [self._sim.getJointInfo(robot, j)[12].decode() for j in range(self._sim.getNumJoints(robot))]
        self._tool = links.index(self.arm.settings.tool)
        self._tool_mass, _, self._tool_inertia, *_ = self._sim.getDynamicsInfo(robot, self._tool)
        index = {self._sim.getJointInfo(robot, j)[1].decode(): j for j in range(self._sim.getNumJoints(robot))}
        self._joints = [index[name] for name in self.arm.joints]
        self._mimics = {index[j.name]: j.mimic[1] for j in self.arm.description.above.values() if j.mimic}
        unbraked = [*self._joints[:-1], *self._mimics]
        self._sim.setJointMotorControlArray(robot, unbraked, pb.VELOCITY_CONTROL, forces=[0] * len(unbraked))
        self._sim.changeDynamics(robot, -1, linearDamping=0, angularDamping=0)
        for mimic, ratio in self._mimics.items():  # PyBullet ignores <mimic>, so a gear ties the fingers together.
            gear = self._sim.createConstraint(
                robot, mimic, robot, self._joints[-1], pb.JOINT_GEAR, (0, 1, 0), (0, 0, 0), (0, 0, 0)
            )
            self._sim.changeConstraint(gear, gearRatio=-ratio, erp=0.2, maxForce=200)
        for finger in (*self._mimics, self._joints[-1]):
            self._sim.changeDynamics(robot, finger, lateralFriction=1.0)
