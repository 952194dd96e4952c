"""Several encoders side by side, under one linear head."""

from collections.abc import Sequence
from dataclasses import dataclass

from soundscene.arrays import Array, namespace
from soundscene.files import digest
from soundscene.training.encoder import Encoder
from soundscene.training.inputs import InputSpec
from soundscene.training.linear.system import LinearSystem
from soundscene.training.size import Size
from soundscene.training.system import Run, System


@dataclass(frozen=True, kw_only=True)
class SharedHead(LinearSystem):
    name = "linear members"

    parts: tuple[LinearSystem, ...]

    def build_encoder(self, spec: InputSpec, run: Run) -> Encoder:
        encoders = [part.build_encoder(spec, run) for part in self.parts]

        def encode(waveform: Array) -> Array:
            return namespace(waveform).concat([each(waveform) for each in encoders], axis=1)

        return Encoder(
            encode=encode,
            window=spec.window,
            digest=digest(*(each.digest for each in encoders)),
            size=sum((each.size for each in encoders), Size()),
            runs_torch=any(each.runs_torch for each in encoders),
        )


def with_one_head(members: Sequence[System]) -> list[System]:
    """The linear members become one, in the first one's place, if they ask for the same head."""
    linear = tuple(member for member in members if isinstance(member, LinearSystem))
    heads = {(member.shrinkage, member.altered_copies) for member in linear}
    if len(linear) < 2 or len(heads) > 1:
        return list(members)
    ((shrinkage, copies),) = heads
    shared = SharedHead(parts=linear, shrinkage=shrinkage, altered_copies=copies)
    return [shared if each == linear[0] else each for each in members if each not in linear[1:]]
