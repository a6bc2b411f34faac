"""Settings for what is read from acceleration."""

from dataclasses import dataclass

from movebehav.settings.declare import setting


@dataclass(frozen=True, kw_only=True)
class BehaviourSettings:
    """Behaviour."""

    min_probability: float = setting(0.0, "A less probable behaviour becomes unknown", high=1)
    active_flight: tuple[str, ...] = setting(
        ("active flight", "a flight", "flap", "flapping", "flapping flight", "ex flap"),
        "Behaviours that mean active flight; case, spaces and punctuation do not matter",
    )
    passive_flight: tuple[str, ...] = setting(
        ("passive flight", "p flight", "soar", "soaring", "glide", "gliding", "soaring gliding"),
        "Behaviours that mean passive flight",
    )
    eating: tuple[str, ...] = setting(
        ("eat", "eating", "feed", "feeding"), "Behaviours that mean eating"
    )
    running: tuple[str, ...] = setting(
        ("run", "running", "active behav", "active behaviour", "active behavior"),
        "Behaviours that mean running",
    )
    moving_odba_m_s2: float = setting(
        1.0, "Without a model, an animal on the ground is moving above this ODBA, else resting"
    )

    def role_of(self, behaviour: str) -> str | None:
        """Which of active_flight, passive_flight, eating and running a behaviour means, if any."""
        for role in ("active_flight", "passive_flight", "eating", "running"):
            if _letters(behaviour) in map(_letters, getattr(self, role)):
                return role
        return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
