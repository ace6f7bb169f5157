"""How a public name gets its backend. `accel/__init__.py` rebinds each one to the C backend.

A class reads `self._backend`, which a subclass overrides. A function takes the backend as its first
parameter, which `bind_backend` supplies and hides.
"""

import sys
from collections.abc import Callable
from functools import wraps
from types import FunctionType, MethodType, ModuleType
from typing import Any, Concatenate

from .._core.backend import Backend
from .._core.python_backend import PYTHON_BACKEND


class BackendBound:
    _backend: Backend = PYTHON_BACKEND


def bind_backend[**Parameters, Result](
    function: Callable[Concatenate[Backend, Parameters], Result], backend: Backend = PYTHON_BACKEND
) -> Callable[Parameters, Result]:
    """`function` with `backend` as its first argument."""

    @wraps(MethodType(function, backend))  # The signature of a method omits its first parameter.
    def call_with_backend(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        return function(backend, *args, **kwargs)

    call_with_backend.__module__ = backend.package_name  # where pickle will look it up
    return call_with_backend


def rebind_backend[Function](function: Function, backend: Backend) -> Function:
    """A result of `bind_backend`, on another `backend`."""
    bound: Any = function
    bound = bind_backend(bound.__wrapped__.__func__, backend)
    return bound  # type: ignore[no-any-return]


def rename_inherited_methods[Class: type](cls: Class) -> Class:
    """Give `cls` its own copy of each inherited public method, under its own name.

    Python's error for a wrong argument names the class that defines the method, and the base
    classes are private. A copy, unlike a wrapper, adds no time to a call.
    """
    for name in dir(cls):
        method = getattr(cls, name)
        is_public = name == "__init__" or not name.startswith("_")
        if is_public and isinstance(method, FunctionType) and name not in vars(cls):
            code, defaults, closure = method.__code__, method.__defaults__, method.__closure__
            copy = FunctionType(
                code, method.__globals__, name, defaults, closure, method.__kwdefaults__
            )
            copy.__annotate__, copy.__module__ = method.__annotate__, cls.__module__
            copy.__qualname__ = f"{cls.__qualname__}.{name}"
            setattr(cls, name, copy)
    return cls


def get_package(backend: Backend) -> ModuleType:
    """`reference` or `accel`: the package whose classes use `backend`."""
    return sys.modules[backend.package_name]
