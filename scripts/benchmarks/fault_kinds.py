"""The kinds of fault that are seeded in sources, beside a changed operator or number."""

from dataclasses import dataclass

VALUE = r"""(?P<place>(?<![\w.])\d+(?![\w.])|\b(?:[Tt]rue|[Ff]alse)\b|(?<=["'])\w+(?=["']))"""
START = r"\A(?P<place>)"


@dataclass(frozen=True)
class Kind:
    # Its group `place` is what changes.
    pattern: str
    # A template for `Match.expand`. Without one, the place holds a value, which is altered.
    new: str | None = None


SHIFTED_LINES = Kind(START, "\n\n\n")
PYTHON_CLASS = r"^class .+:\n(?P<place>)"
GO_STRUCT = r"^(?P<place>)type (?P<name>\w+) struct"
JAVASCRIPT_TOP = r"^(?:export )?const \w+"

BY_RUNNER = {
    "pytest": {
        "constant": Kind(rf"^\w+(?:: .+)? = .*?{VALUE}"),
        "default": Kind(rf"\w: [^=\n]+ = [\"']?{VALUE}[\"']?[,)]"),
        "decorator": Kind(r"^(?P<place> *@(?!.*overload).+\n)", ""),
        "new method": Kind(PYTHON_CLASS, "    def __bool__(self): return False\n"),
        "override": Kind(PYTHON_CLASS, "    def __setattr__(self, name, value): pass\n"),
        "export": Kind(r"^(?P<place>from \.\S* import [^(\n]+\n)", ""),
        "memoised": Kind(rf"^ *@\S*cache.*\n(?:.*\n){{1,25}}? +(?:return|if) .*?{VALUE}"),
        "import time": Kind(rf"^[\w.\[\]]+(?:: .+)?(?: = [\w.]+)?\(.*?{VALUE}"),
        "shifted lines": SHIFTED_LINES,
        "pragma": Kind(START, "# coding: latin-1\n"),
    },
    "go": {
        "constant": Kind(rf"^(?:const |var |\t)\w+ +(?:\w+ +)?= .*?{VALUE}"),
        "struct tag": Kind(r'`\w+:"(?P<place>\w+)'),
        "new method": Kind(GO_STRUCT, r'func (\g<name>) Error() string { return "" }\n'),
        "override": Kind(
            GO_STRUCT, r"func (*\g<name>) UnmarshalText([]byte) error { return nil }\n"
        ),
        "import time": Kind(rf"^(?:var \w+ = \S+|func init)[({{](?:.*\n){{0,3}}?.*?{VALUE}"),
        "shifted lines": SHIFTED_LINES,
        "pragma": Kind(START, "//go:build windows\n\n"),
    },
    "vitest": {
        "constant": Kind(rf"{JAVASCRIPT_TOP}.*=.*?{VALUE}"),
        "default": Kind(rf"\w = [\"']?{VALUE}[\"']?[,)]"),
        "override": Kind(r"\bclass \w+.*\{\n(?P<place>)", 'toString() { return "" }\n'),
        "export": Kind(r"^(?P<place>export )(?:function|const|class) ", ""),
        "import time": Kind(rf"{JAVASCRIPT_TOP}.*= [\w.]+\((?:.*\n){{0,3}}?.*?{VALUE}"),
        "shifted lines": SHIFTED_LINES,
        "pragma": Kind(START, "// @vitest-environment edge-runtime\n"),
    },
}
