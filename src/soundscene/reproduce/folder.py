"""The files that a study writes into its folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from soundscene.files import make_folder
from soundscene.overwriting import Output
from soundscene.overwriting.signatures import Kind

_KIND_BY_SUFFIX: dict[str, Kind] = {
    ".md": "write-up",
    ".json": "write-up",
    ".png": "plot",
    ".onnx": "model",
}
_SUBMISSIONS = ("best-fold", "mean-of-folds", "all-data", "fused")


@dataclass(frozen=True)
class ResultsFolder:
    path: Path
    overwrite: bool = False

    def output(self, relative: str) -> Output:
        path = self.path / relative
        make_folder(path.parent)
        return Output(
            path, _KIND_BY_SUFFIX.get(path.suffix, "table of predictions"), self.overwrite
        )

    def present(self, systems: Sequence[str]) -> list[Output]:
        """The write-up, and whatever else is there already under a name that a study uses."""
        patterns = ["figure[123].png", *(f"submissions/{name}.t[sx][vt]" for name in _SUBMISSIONS)]
        for name in systems:
            patterns += [f"models/{name}-*.onnx", f"predictions/{name}*-fold*.csv"]
        found = [
            str(path.relative_to(self.path)) for each in patterns for path in self.path.glob(each)
        ]
        return [self.output(name) for name in ("results.md", "results.json", *found)]
