"""What a wearable's packet says about the pulse and the breath."""

from cabin_monitor.core.samples import Contact, Vitals

# Outside these, a reading is the sensor's doing: lost beats, a gap, or a zero for "no reading".
_PLAUSIBLE_BPM = (15, 300)
_PLAUSIBLE_BREATHS = (1, 90)


def pulse_bpm(vitals: Vitals) -> float:
    """The device's own rate if it gives one, else the rate of its RR intervals, else 0."""
    if vitals.heart_rate_bpm:
        return vitals.heart_rate_bpm
    total = sum(vitals.rr_ms)
    return 60_000 * len(vitals.rr_ms) / total if total > 0 else 0


def is_about_pulse(vitals: Vitals) -> bool:
    """False for a packet of another sensor on the same seat."""
    others = (
        vitals.breaths_per_minute,
        vitals.skin_conductance_us,
        vitals.skin_temperature_c,
        vitals.motion_mps2,
    )
    return bool(vitals.heart_rate_bpm or vitals.rr_ms or not any(others))


def pulse_problem(vitals: Vitals, seat: str) -> str:
    """Why the packet is no evidence on that seat; empty if it is."""
    if vitals.seat not in {"", seat}:
        return f"the wearable's packets name another seat, {vitals.seat}"
    if vitals.contact is Contact.NO:
        return "the wearable has no skin contact"
    if not _PLAUSIBLE_BPM[0] <= pulse_bpm(vitals) <= _PLAUSIBLE_BPM[1]:
        return "the wearable gives no plausible pulse"
    return ""


def is_worn_in(vitals: Vitals, seat: str) -> bool:
    return vitals.seat in {"", seat} and vitals.contact is not Contact.NO


def measured_breathing(vitals: Vitals, seat: str) -> float | None:
    """Breaths a minute, unless they are implausible or only derived from the heartbeat."""
    rate = vitals.breaths_per_minute
    if not rate or vitals.breathing_derived or not is_worn_in(vitals, seat):
        return None
    return rate if _PLAUSIBLE_BREATHS[0] <= rate <= _PLAUSIBLE_BREATHS[1] else None
