"""Self-contained HTML pages. All that is put into one stays text."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader
from PIL import Image

from reprise_io.images import Rgb
from reprise_io.saving import save_whole


def write_page(path: Path, template: str, **values: Any) -> None:
    templates = Environment(loader=PackageLoader("reprise_bringup"), autoescape=True)
    save_whole(path, templates.get_template(template).render(values).encode(errors="replace"))


def inline_image(image: Rgb, form: str = "PNG") -> str:
    return inline(f"image/{form.lower()}", encoded(Image.fromarray(image), form))


def encoded(image: Image.Image, form: str, **options: Any) -> bytes:
    image.save(file := BytesIO(), form, **options)
    return file.getvalue()


def inline(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{b64encode(data).decode()}"
