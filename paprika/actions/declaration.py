"""How an action is declared: as a typed function, from which its route, its schema and its SDK method are made."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_type_hints

from paprika.actions.target import Target

Function = TypeVar("Function", bound=Callable[..., Awaitable[Any]])

REQUIRED = inspect.Parameter.empty
MAX_TIMEOUT_SECONDS = 86400


@dataclass(frozen=True)
class Rules:
    """What a parameter accepts, beyond its type. The bounds are of a number, or of the length of a text or list."""

    min: float | None = None
    max: float | None = None
    kind: str = ""  # `url`, `address`, `host`, or for what a log must not show, `secret` or `key`


Url = Annotated[str, Rules(kind="url")]
Address = Annotated[str, Rules(kind="address")]  # a URL, or about:blank
Host = Annotated[str, Rules(kind="host")]
Secret = Annotated[str, Rules(max=1_000_000, kind="secret")]
Selector = Annotated[str, Rules(1, 10_000)]
Seconds = Annotated[float, Rules(0.001, MAX_TIMEOUT_SECONDS)]


@dataclass(frozen=True)
class Parameter:
    name: str
    hint: Any
    default: Any = REQUIRED
    keyword_only: bool = False


@dataclass(frozen=True)
class Action:
    function: Callable[..., Awaitable[Any]]
    method: str
    path: str  # under the session's
    timeout: float
    enveloped: bool
    sdk_names: tuple[str, ...]
    sdk_gives_envelope: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def inspects(self) -> bool:
        """Whether it only looks, and so need not wait its turn."""
        return self.method == "GET"

    @property
    def returns(self) -> Any:
        return get_type_hints(self.function)["return"]

    @property
    def takes_element(self) -> bool:
        return next(iter(self.function.__annotations__.values())) is Target

    @property
    def parameters(self) -> list[Parameter]:
        """Those that a caller gives. `page_id` is not among them, since it names where the action runs."""
        _, *written = inspect.signature(self.function).parameters.values()
        own = [Parameter(each.name, each.annotation, each.default, each.kind is each.KEYWORD_ONLY) for each in written]
        if self.takes_element:
            own = [Parameter("selector", Selector), *own, Parameter("index", int, 0, keyword_only=True)]
        if self.method == "POST" and "timeout_s" not in self.function.__annotations__:
            own.append(Parameter("timeout_s", Seconds, self.timeout, keyword_only=True))
        return own


ACTIONS: dict[str, Action] = {}


def action(
    route: str = "",
    *,
    timeout: float = 30,
    enveloped: bool = True,
    sdk: str | None = None,
    sdk_gives_envelope: bool = False,
) -> Callable[[Function], Function]:
    """Declare an action. Its first parameter is the `Page` or, if it takes a selector, the `Target`.

    `route` is `POST /its_name` unless given. `sdk` lists the names of its generated methods: by default its own, and
    none if the SDK has more to add to it than the call. They give its result, or the envelope if it has none.
    """

    def declare(function: Function) -> Function:
        method, path = (route or f"POST /{function.__name__}").split()
        names = tuple((function.__name__ if sdk is None else sdk).split())
        gives_envelope = sdk_gives_envelope or function.__annotations__["return"] is None
        ACTIONS[function.__name__] = Action(function, method, path, timeout, enveloped, names, gives_envelope)
        return function

    return declare
