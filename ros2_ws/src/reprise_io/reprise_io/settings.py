"""Settings: frozen, strict about names, and readable from YAML or JSON."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from reprise_io.errors import BadInput

LARGEST_FILE = 4 << 20

T = TypeVar("T")


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, validate_default=True
    )

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, given: Any) -> Any:
        if isinstance(given, dict) and (unknown := [key for key in given if key not in cls.model_fields]):
            found = {"unknown": unknown[0], "known": ", ".join(cls.model_fields)}
            raise PydanticCustomError("unknown", "no such setting. There are {known}", found)
        return given


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which plain YAML would let overwrite the first in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError(f"{Counter(key for key, _ in pairs).most_common(1)[0][0]} is given twice")
    return mapping


def first_problem(error: ValidationError) -> str:
    """Say in one line which field is wrong, and why."""
    if missing := [".".join(map(str, problem["loc"])) for problem in error.errors() if problem["type"] == "missing"]:
        return f"give {', '.join(missing[:8])} too"
    problem = error.errors()[0]
    key = [problem["ctx"]["unknown"]] if problem["type"] == "unknown" else []
    where = ".".join(map(str, [*problem["loc"], *key]))
    why = problem["msg"].removeprefix("Value error, ")
    if why.startswith("Input should") and isinstance(problem["input"], str | int | float):
        why += f" (it is {problem['input']!r:.40})"
    return f"{where}: {why}" if where else why


def validated(given: object, shape: type[T], source: object) -> T:
    try:
        return TypeAdapter(shape).validate_python(given)
    except ValidationError as error:
        raise BadInput(f"{source}: {first_problem(error)}") from None


def read_settings(path: Path, shape: type[T]) -> T:
    is_json = path.suffix.lower() == ".json"
    if path.is_file() and path.stat().st_size > LARGEST_FILE:
        raise BadInput(f"{path} is larger than {LARGEST_FILE >> 20} MB. Split it.")
    try:
        with path.open("rb") as file:
            given = json.load(file, object_pairs_hook=_without_repeats) if is_json else yaml.load(file, _Loader)
    except OSError as error:
        raise BadInput(f"{path} cannot be read ({error.strerror}). Give a YAML or JSON file.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not valid {'JSON' if is_json else 'YAML'}: {' '.join(str(error).split())}") from None
    if given is None:
        raise BadInput(f"{path} is empty.")
    return validated(given, shape, path)


def flat(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """As ROS parameters, which have dotted names, no empty values, and one type for all of a list."""
    found: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            found |= flat(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value:
            numbers = all(isinstance(item, int | float) for item in value)
            found[f"{prefix}{key}"] = list(map(float if numbers else str, value))
        elif value not in (None, []):
            found[f"{prefix}{key}"] = value
    return found


def nested(parameters: dict[str, Any]) -> dict[str, Any]:
    """The inverse of `flat`, for sections one level deep."""
    settings: dict[str, Any] = {}
    for name, value in sorted(parameters.items(), reverse=True):
        section, _, key = name.partition(".")
        settings[section] = settings.get(section, {}) | {key: value} if key else value
    return settings
