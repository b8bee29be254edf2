"""What the views of maps and of forecasts share."""

import pandas as pd

from optibench.reports.wording import count, listing
from optibench.tables import holidays


def holiday_notes(*periods: pd.Index) -> list[str]:
    """A sentence on the working days that were passed over, if there are any."""
    days = sorted({day for index in periods for day in holidays(index)})
    return [f"Passed over as holidays: {count(len(days), 'working day')} without data, {listing(days)}."] * bool(days)
