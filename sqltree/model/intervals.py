"""How sure a share is."""

import math

_Z_95 = 1.959963984540054


def wilson_interval(events: float, total: float) -> tuple[float, float]:
    """The 95% Wilson interval, which stays honest with few events or none."""
    if total <= 0:
        return 0.0, 1.0
    centre = events + _Z_95**2 / 2
    reach = _Z_95 * math.sqrt(max(0.0, events * (total - events) / total) + _Z_95**2 / 4)
    return max(0.0, (centre - reach) / (total + _Z_95**2)), min(1.0, (centre + reach) / (total + _Z_95**2))
