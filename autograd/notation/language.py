"""Every sentence that is shown, from one catalogue for each language."""

import math
from functools import cache
from pathlib import Path
from typing import Literal, get_args

Language = Literal["en", "ja"]


class Catalogue:
    def __init__(self, language: Language) -> None:
        if language not in get_args(Language):
            raise ValueError(f'language must be "en" or "ja", got {language!r}')
        self.language, self.messages = language, _messages(language)

    def __call__(self, key: str, count: float = 0, **parts: object) -> str:
        figure = f"{count:,.0f}" if count < 1e9 else f"{count:.3g}"
        figure = figure if count < math.inf else self.messages["astronomical"]
        template = self.messages.get(f"{key}_one") if count == 1 else None
        return (template or self.messages[key]).format(count=figure, **parts)


@cache
def _messages(language: str) -> dict[str, str]:
    import tomllib  # Only now, which keeps importing quick

    catalogue = Path(__file__).with_name("messages") / f"{language}.toml"
    return tomllib.loads(catalogue.read_text("utf-8"))
