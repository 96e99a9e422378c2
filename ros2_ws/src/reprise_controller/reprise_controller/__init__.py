"""The REPRISE controller. `fit` a model to recorded states and commands, and call `Controller.step` in your loop."""

from reprise_controller.controller import Controller
from reprise_controller.model_file import ControllerModel, ServoSettings, TrainingSettings
from reprise_controller.training import fit
from reprise_controller.tuning import SERVO, Tuning

__all__ = ["SERVO", "Controller", "ControllerModel", "ServoSettings", "TrainingSettings", "Tuning", "fit"]
