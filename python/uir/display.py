"""How programs, diagnostics and pictures show themselves in a notebook."""
import html
import re
from dataclasses import dataclass

# Colours that read on a light page and on a dark one.
_STYLES = {"comment": "opacity:0.6", "name": "color:#2f7fd1", "op": "font-weight:bold"}
_TOKENS = re.compile(
    r"(?P<comment>#.*)|(?P<name>%\w+)|(?P<op>(?<== )\w+|^ *(?:use|func|return)\b)|[^#%\w]+|\w+|%",
    re.MULTILINE)


def preformatted(text: str) -> str:
    return f"<pre>{html.escape(text)}</pre>"


def highlighted(program: str) -> str:
    def painted(token: re.Match[str]) -> str:
        text = html.escape(token[0])
        return f'<span style="{_STYLES[token.lastgroup]}">{text}</span>' if token.lastgroup else text

    return f"<pre>{_TOKENS.sub(painted, program)}</pre>"


@dataclass(frozen=True, repr=False)
class Picture:
    """A picture of `uirc draw`."""
    svg: str

    def _repr_svg_(self) -> str:
        return self.svg
