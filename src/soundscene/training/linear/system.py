"""Systems that consist of an encoder and the linear head."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Self

from soundscene.training.alterations import ALTERATIONS
from soundscene.training.encoder import Encoder, FrontEnd
from soundscene.training.examples import Examples
from soundscene.training.fit import Fit
from soundscene.training.inputs import InputSpec
from soundscene.training.linear.head import fit_linear
from soundscene.training.settings import default, setting
from soundscene.training.system import Run, System


@dataclass(frozen=True, kw_only=True)
class LinearSystem(System):
    altered_copies: int = default(len(ALTERATIONS), System, "altered_copies")
    shrinkage: float = setting(0.0, "Regularisation; 0 chooses it inside the training data.")

    @abstractmethod
    def build_encoder(self, spec: InputSpec, run: Run) -> Encoder: ...

    def as_linear(self) -> Self:
        return self

    def front_end(self, spec: InputSpec, run: Run) -> FrontEnd:
        return self.build_encoder(spec, run).as_front_end()

    def fit(self, examples: Examples, spec: InputSpec, run: Run) -> Fit:
        fit = fit_linear(examples, shrinkage=self.shrinkage, seed=run.seed)
        return replace(fit, size=fit.size + self.build_encoder(spec, run).size)
