"""Every sentence that is shown, from one catalogue for each language."""

import math
from functools import cache
from pathlib import Path
from typing import Literal, get_args

Language = Literal["en", "ja"]


class Catalogue:
    """The messages of one language. Call it with a message's key to get the sentence."""

    def __init__(self, language: Language) -> None:
        if language not in get_args(Language):
            raise ValueError(f'language must be "en" or "ja", got {language!r}')
        self.language = language
        self.messages = _messages(language)

    def __call__(self, key: str, count: float = 0, **parts: object) -> str:
        """Fill in a message. For a count of 1, its singular form is used if it has one."""
        if count == 1 and f"{key}_one" in self.messages:
            key += "_one"
        if count < 1e9:
            figure = f"{count:,.0f}"
        elif count < math.inf:
            figure = f"{count:.3g}"
        else:
            figure = self.messages["astronomical"]
        return self.messages[key].format(count=figure, **parts)


@cache
def _messages(language: str) -> dict[str, str]:
    import tomllib  # Importing it here keeps `import autograd` quick.

    path = Path(__file__).with_name("messages") / f"{language}.toml"
    return tomllib.loads(path.read_text("utf-8"))
