"""The metric registry. Each module here defines a `Metric` subclass, which registers its names."""

from collections.abc import Callable, Mapping
from typing import Any
lazy import pkgutil
lazy from importlib import import_module

from ..arguments import validate_choice, validate_real
from ..results import LISTS, Output
from .base import REGISTRY, Metric
from .minkowski import Minkowski
lazy from .user_defined import UserDefined

__all__ = ["Metric", "Minkowski", "create_metric", "get_metric_class", "list_metric_names"]

type MetricName = str | Callable[..., float]
type MetricParams = Mapping[str, Any] | None


def list_metric_names() -> list[str]:
    """Every name that `metric=` accepts."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return [*Minkowski.names, *sorted(REGISTRY.keys() - Minkowski.names)]


def get_metric_class(name: Any) -> type[Metric]:
    """The class registered as `name`. Other modules load only when a name is not yet known."""
    if not (isinstance(name, str) and name in REGISTRY):
        validate_choice(name, "metric", list_metric_names(), alternative="a callable")
    return REGISTRY[name]


def create_metric(
    metric: MetricName, p: Any, params: MetricParams, output: Output = LISTS
) -> Metric:
    """The unfitted metric for the public arguments. A callable gets rows of type `output`."""
    if params is not None and not isinstance(params, Mapping):
        raise TypeError(f"metric_params must be a dict or None, not {type(params).__name__}")
    params = dict(params or {})
    if callable(metric):
        return UserDefined(metric, params, output)
    metric_class = get_metric_class(metric)
    for key in params:
        if key not in metric_class.get_parameter_names(metric):
            raise ValueError(f"metric_params has {key!r}, which metric={metric!r} does not take")
    p = params.pop("p", p)
    if p is not None or metric == "minkowski":
        p = validate_real(p, "p", minimum=1)
    return metric_class(metric, p, params)
