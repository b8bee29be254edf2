"""Fuzzy cognitive map estimators. Each loads at its first use, so that none pays for another's imports."""

from typing import TYPE_CHECKING

from optibench.core.lazy import lazy_names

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
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
