"""Settings: frozen, strict about names, and readable from YAML or JSON."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from reprise_io.errors import BadInput

LARGEST_FILE = 4 << 20

T = TypeVar("T")


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, validate_default=True
    )


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, which plain YAML would let overwrite the first in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def first_problem(error: ValidationError) -> str:
    """Say in one line which field is wrong, and why."""
    problem = error.errors()[0]
    where = ".".join(map(str, problem["loc"]))
    why = problem["msg"].removeprefix("Value error, ").replace("Extra inputs are not permitted", "no such setting")
    return f"{where}: {why}" if where else why


def validated(given: object, shape: type[T], source: object) -> T:
    try:
        return TypeAdapter(shape).validate_python(given)
    except ValidationError as error:
        raise BadInput(f"{source}: {first_problem(error)}") from None


def read_settings(path: Path, shape: type[T]) -> T:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise BadInput(f"{path} is larger than {LARGEST_FILE >> 20} MB. Split it.")
        # JSON is YAML, except that it may be indented with tabs.
        text = path.read_bytes().replace(b"\t", b" " if path.suffix.lower() == ".json" else b"\t")
        return validated(yaml.load(text, _Loader), shape, path)
    except OSError as error:
        raise BadInput(f"{path} cannot be read ({error.strerror}). Give a YAML or JSON file.") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise BadInput(f"{path} is not valid YAML or JSON: {' '.join(str(error).split())}") from None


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
