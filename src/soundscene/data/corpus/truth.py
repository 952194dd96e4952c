"""All that learning and splitting need to know of clips, as plain arrays."""

from dataclasses import dataclass, field

import numpy as np

from soundscene.arrays import Floats, Ints


@dataclass(frozen=True, kw_only=True)
class GroundTruth:
    """Each clip's label, as an index into `labels`, and its group.

    A counter-example, which has none of the labels, has the index after the last.
    With `tags`, which is `[clips, labels]` of 1, 0 and NaN for not checked, `targets` only
    stratify the splits.

    Each row of `neighbours` is a clip, and a clip of another group that was recorded next to it.
    `digest` changes when any clip's audio, label or group does.
    """

    labels: tuple[str, ...]
    targets: Ints
    groups: Ints
    tags: Floats | None = None
    neighbours: Ints = field(default_factory=lambda: np.zeros((0, 2), int))
    digest: str = ""

    @property
    def class_count(self) -> int:
        """The labels, and the counter-examples if there are any."""
        return max(len(self.labels), int(self.targets.max()) + 1)
