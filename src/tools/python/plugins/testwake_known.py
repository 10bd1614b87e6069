"""What is known to have no effect when a file is loaded. All else counts for whoever loads it."""

from __future__ import annotations

import ast
import builtins

from testwake_syntax import FUNCTIONS, Reading, dotted, words


def _names(**modules: str) -> frozenset[str]:
    return frozenset(f"{home}.{each}" for home, names in modules.items() for each in names.split())


_QUIET_MODULES = words(
    """abc argparse array ast asyncio base64 binascii bisect builtins bz2 calendar codecs
    collections concurrent configparser contextlib contextvars copy csv dataclasses datetime
    decimal difflib enum errno fnmatch fractions functools gc getpass glob gzip hashlib heapq
    hmac html http importlib inspect io ipaddress itertools json keyword linecache locale
    logging lzma math mimetypes numbers operator os pathlib pickle platform pprint pytest queue
    random re secrets select shlex shutil signal socket sqlite3 ssl stat statistics string
    struct subprocess sys tarfile tempfile textwrap threading time traceback types typing
    typing_extensions unicodedata unittest urllib uuid warnings weakref zipfile zlib"""
)
# They give back the function, or one that calls it every time.
_WRAPPERS = _names(
    builtins="property staticmethod classmethod",
    abc="abstractmethod",
    contextlib="contextmanager asynccontextmanager",
    dataclasses="dataclass",
    enum="unique",
    functools="wraps total_ordering",
    typing="overload final override runtime_checkable no_type_check",
    unittest="skip skipIf skipUnless expectedFailure mock.patch mock.patch.object mock.patch.dict",
)
_CACHES = _names(functools="cache lru_cache cached_property")
_PURE = _names(
    builtins="""bool bytes chr dict float frozenset hasattr int isinstance len list object ord range
    set str tuple""",
    collections="OrderedDict deque namedtuple",
    dataclasses="field",
    datetime="date datetime time timedelta timezone",
    decimal="Decimal",
    enum="auto",
    fractions="Fraction",
    functools="partial",
    logging="getLogger",
    operator="attrgetter itemgetter",
    os="getenv environ.get path.join path.dirname path.abspath",
    pathlib="Path PurePath",
    pytest="param approx raises",
    re="compile escape",
    textwrap="dedent",
    threading="Lock RLock",
    typing="TypeVar NewType ParamSpec NamedTuple TypedDict cast",
)
_PLAIN_BASES = _names(
    abc="ABC",
    enum="Enum IntEnum StrEnum Flag IntFlag",
    typing="Generic Protocol NamedTuple TypedDict",
    unittest="TestCase IsolatedAsyncioTestCase",
)
_MARK = "pytest.mark."


def is_quiet_module(name: str) -> bool:
    return name.partition(".")[0] in _QUIET_MODULES


class Known:
    """What the file's top-level names stand for, where only one thing is ever bound to them."""

    def __init__(self, tree: ast.Module) -> None:
        self.meanings: dict[str, str] = {}
        self.modules: set[str] = set()
        self.imported: set[str] = set()
        self.has_star = False
        for statement in tree.body:
            self._scan(statement)

    def _bind(self, name: str, meaning: str = "") -> None:
        meaning = meaning.replace("typing_extensions", "typing")
        self.meanings[name] = meaning if self.meanings.get(name, meaning) == meaning else ""

    def _scan(self, node: ast.AST) -> None:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            self.has_star = self.has_star or node.names[0].name == "*"
            for name, place in Reading([node]).imported.items():
                self._bind(name, place)
                (self.modules if type(node) is ast.Import else self.imported).add(name)
        elif isinstance(node, FUNCTIONS):
            self._bind(node.name)
        elif isinstance(node, ast.ClassDef):
            self._bind(node.name, "builtins.object" if self.is_plain_class(node) else "")
        elif isinstance(node, ast.Name):
            if type(node.ctx) is ast.Store:
                self._bind(node.id)
        elif isinstance(node, ast.Assign) and self.meaning(node.value).startswith(_MARK):
            for target in node.targets:
                self._bind(dotted(target), _MARK + "alias")
        else:
            for field, value in ast.iter_fields(node):
                for child in value if type(value) is list else [value]:
                    if field != "value" and isinstance(child, ast.AST):
                        self._scan(child)

    def meaning(self, node: ast.AST) -> str:
        """Of a name, or of what is called or given parameters, as `functools.lru_cache`."""
        if isinstance(node, (ast.Call, ast.Subscript)):
            node = node.func if isinstance(node, ast.Call) else node.value
        first, dot, rest = dotted(node).partition(".")
        start = self.meanings.get(first, "builtins." + first if hasattr(builtins, first) else "")
        return start and start + dot + rest

    def only_wraps(self, decorator: ast.expr) -> bool:
        meaning = self.meaning(decorator)
        if not meaning and dotted(decorator).endswith((".setter", ".getter", ".deleter")):
            return dotted(decorator).partition(".")[0] not in self.meanings
        return meaning in _WRAPPERS or meaning.startswith(_MARK)

    def is_harmless(self, decorator: ast.expr) -> bool:
        return self.only_wraps(decorator) or self.meaning(decorator) in _CACHES

    def is_pure(self, reading: Reading) -> bool:
        return not reading.binds and all(
            self.meaning(call) in _PURE
            or self.is_harmless(call)
            or (type(call.func) is ast.Attribute and type(call.func.value) is ast.Constant)
            for call in reading.calls
        )

    def has_plain_header(self, node: ast.ClassDef) -> bool:
        """Whether making the class tells nobody of it."""
        return (
            not node.keywords
            and all(map(self.only_wraps, node.decorator_list))
            and all(
                type(base) is not ast.Call
                and (each in _PLAIN_BASES or each.rpartition(".")[0] == "builtins")
                for base, each in zip(node.bases, map(self.meaning, node.bases))
            )
        )

    def is_plain_class(self, node: ast.ClassDef) -> bool:
        hooks = ("__init_subclass__", "__class_getitem__")
        return self.has_plain_header(node) and not any(
            getattr(each, "name", "") in hooks for each in node.body
        )
