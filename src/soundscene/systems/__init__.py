"""The registry of systems."""

from collections.abc import Mapping, Sequence

from soundscene.errors import UsageError, did_you_mean
from soundscene.systems.compact import Compact
from soundscene.systems.dcase2017 import Dcase2017
from soundscene.systems.dcase2018 import Dcase2018
from soundscene.systems.ensemble import Ensemble
from soundscene.systems.hao2018 import Hao2018
from soundscene.systems.pretrained import Pretrained
from soundscene.systems.texture import Texture
from soundscene.systems.xu2017 import Xu2017
from soundscene.training.system import System

SYSTEMS: dict[str, System] = {
    kind.name: kind()
    for kind in (Texture, Pretrained, Ensemble, Compact, Xu2017, Hao2018, Dcase2017, Dcase2018)
}


def system_named(name: str) -> System:
    if (system := SYSTEMS.get(str(name).lower())) is None:
        raise UsageError(
            f'there is no system "{name}".{did_you_mean(str(name), SYSTEMS)} '
            f"Choose from {', '.join(SYSTEMS)}."
        )
    return system


def configure(names: Sequence[str], values: Mapping[str, object]) -> list[System]:
    """The named systems with their settings. A bare key goes to each system that has it."""
    systems = [system_named(name) for name in names]
    known = {key for system in systems for key in system.setting_names(values)}
    for key in values:
        if not systems:
            raise UsageError(f'the setting "{key}" applies to training. Name a system for it.')
        if key not in known:
            raise UsageError(
                f'{" and ".join(names)} {"has" if len(names) == 1 else "have"} no setting "{key}".'
                f'{did_you_mean(key, known)} "soundscene info {names[0]}" lists the settings.'
            )
    configured = [system.configured(values) for system in systems]
    for key in values:
        _check_effect(key, [each for each in configured if key in each.setting_names(values)])
    return configured


def _check_effect(key: str, takers: Sequence[System]) -> None:
    reasons = [system.why_idle(key) for system in takers]
    if all(reasons):
        raise UsageError(f"the setting {key} would have no effect: {reasons[0]}. Leave it out.")
