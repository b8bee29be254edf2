"""Fuzzy cognitive map estimators. Each loads at its first use, so that none pays for another's imports."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from optibench.fcm.cognitive_map import FuzzyCognitiveMap as FuzzyCognitiveMap
    from optibench.fcm.forecast_backtest import backtest as backtest
    from optibench.fcm.forecaster import Forecaster as Forecaster
    from optibench.fcm.granular_map import GranularMap as GranularMap
    from optibench.problems.fcm_samples import sample_map as sample_map

_HOMES = {
    "Forecaster": "optibench.fcm.forecaster",
    "FuzzyCognitiveMap": "optibench.fcm.cognitive_map",
    "GranularMap": "optibench.fcm.granular_map",
    "backtest": "optibench.fcm.forecast_backtest",
    "sample_map": "optibench.problems.fcm_samples",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
