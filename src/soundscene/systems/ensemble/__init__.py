"""Several systems in one model file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any, Literal, Self

from soundscene.arrays import Array
from soundscene.audio.windows import Window
from soundscene.choices import Rule
from soundscene.data.corpus.corpus import Corpus
from soundscene.errors import UsageError
from soundscene.progress import track
from soundscene.systems.ensemble.shared_head import with_one_head
from soundscene.training.alterations import ALTERATIONS
from soundscene.training.calibration import HeldOutScores, tempered
from soundscene.training.encoder import Features, FrontEnd
from soundscene.training.examples import Examples, under
from soundscene.training.fit import Classifier, Fit, HeldOutFit, Scores
from soundscene.training.inputs import InputSpec
from soundscene.training.linear.system import LinearSystem
from soundscene.training.settings import default, setting, settings_of
from soundscene.training.size import Size
from soundscene.training.system import Run, System
from soundscene.training.voters import TOO_FEW_TO_TUNE, HeldOut, Vote, can_tune, weigh

VALIDATION_SHARE = 0.15


@dataclass(frozen=True, kw_only=True)
class Ensemble(System):
    """Several systems as one, by default texture and YAMNet. The most accurate choice."""

    name = "ensemble"

    members: tuple[str, ...] = setting(
        ("texture", "pretrained"), "The systems. The first one judges what is unknown."
    )
    fusion: Literal["auto", Rule] = setting(
        "auto", "auto gives linear members one head, and fuses others by geometric."
    )
    altered_copies: int = default(len(ALTERATIONS), System, "altered_copies")
    member_settings: tuple[tuple[str, object], ...] = ()

    @cached_property
    def systems(self) -> tuple[System, ...]:
        """The members, all at the ensemble's rate and window."""
        members = (member.at_rate(self.sample_rate) for member in self._as_configured())
        return tuple(replace(member, window=self.window) for member in members)

    @cached_property
    def voters(self) -> list[System]:
        """What is trained and fused. It is one system if all members share a head."""
        return with_one_head(self.systems) if self.fusion == "auto" else list(self.systems)

    def _as_configured(self) -> list[System]:
        from soundscene.systems import system_named

        if self.name in self.members or len(self.members) < 2:
            raise UsageError("an ensemble needs two or more other systems as its members.")
        return [system_named(name).configured(dict(self.member_settings)) for name in self.members]

    def setting_names(self, values: Mapping[str, object]) -> set[str]:
        members = super().configured(values)._as_configured()
        return super().setting_names(values).union(*(m.setting_names(values) for m in members))

    def configured(self, values: Mapping[str, object]) -> Self:
        """A bare key that the ensemble has is its own, but for the copies. Others go to members."""
        own = super().configured(values)
        passed_on = {key: value for key, value in values.items() if key not in settings_of(self)}
        if self.is_set("altered_copies", values):
            passed_on["altered_copies"] = own.altered_copies
        own = replace(own, member_settings=tuple(passed_on.items()))
        members = own._as_configured()
        own = replace(own, altered_copies=max(member.altered_copies for member in members))
        if not self.is_set("sample_rate", values):
            own = replace(own, sample_rate=_highest_shared_rate(members))
        for member, shared in product(members, ("sample_rate", "window")):
            is_set = f"{member.name}.{shared}" in values
            if is_set and getattr(member, shared) != getattr(own, shared):
                raise UsageError(f"members share one {shared}. Set it for the ensemble instead.")
        return own

    def why_idle(self, key: str) -> str | None:
        if key.removeprefix(f"{self.name}.") in settings_of(self):
            return None
        if key.endswith(".unknown"):
            return "the ensemble's own setting decides that"
        takers = [member for member in self.systems if key in member.setting_names({})]
        if key.endswith("validation") and any(getattr(m, "validation", 0) for m in takers):
            return f"members validate on one split, of {VALIDATION_SHARE:.0%} of the clips"
        reasons = [member.why_idle(key) for member in takers]
        return reasons[0] if all(reasons) else None

    def as_linear(self) -> LinearSystem:
        first, *others = (voter.as_linear() for voter in self.voters)
        if others:
            raise UsageError(
                "for tags, members share one head. Leave fusion and theirs as they are."
            )
        return first

    def check(self, run: Run) -> None:
        for member in self.systems:
            member.check(run)

    def check_test_clips(self, corpus: Corpus) -> None:
        for member in self.systems:
            member.check_test_clips(corpus)

    def choose_input(self, corpus: Corpus) -> InputSpec:
        wanted = [member.choose_input(corpus) for member in self.systems]
        window = Window(
            self.sample_rate,
            max(each.window.channels for each in wanted),
            max(each.window.samples for each in wanted),
        )
        return InputSpec(window, min(each.top_hertz for each in wanted))

    def described(self) -> dict[str, Any]:
        return super().described() | {
            f"{member.name}.{key}": value
            for member in self.systems
            for key, value in member.described().items()
            if key not in ("sample_rate", "window", "unknown")
        }

    def front_end(self, spec: InputSpec, run: Run) -> FrontEnd:
        if len(self.voters) == 1:
            return self.voters[0].front_end(spec, run)
        front_ends = {member.name: member.front_end(spec, run) for member in self.voters}

        def features(waveform: Array) -> Features:
            return {
                f"{name}/{key}": values
                for name, front_end in front_ends.items()
                for key, values in front_end(waveform).items()
            }

        return FrontEnd(features, any(each.runs_torch for each in front_ends.values()))

    def fit(self, examples: Examples, spec: InputSpec, run: Run) -> Fit:
        if len(self.voters) == 1:
            return self.voters[0].fit(examples, spec, run)
        # All members must be tried on the same held-out clips, or they could not be fused there.
        splits = examples.inner_splits(run.seed)
        # A network is too slow to train for every fold.
        if not all(isinstance(member, LinearSystem) for member in self.voters):
            split = examples.validation_split(VALIDATION_SHARE, run.seed)
            examples, splits = replace(examples, held_out=split), [split] if split else []
        fits = {
            member.name: member.fit(self._own(member, examples), spec, replace(run, calibrate=True))
            for member in track(self.voters, f"Training {self.name}", len(self.voters))
        }
        held_out = {name: HeldOutScores(fit.held_out_fits) for name, fit in fits.items()}
        temperatures = {name: each.temperature() for name, each in held_out.items()}
        weights = weigh(list(map(_answers, held_out.values())), examples.label_count, "f1")
        if self.fusion == "weighted" and not can_tune([examples.sides(s)[1] for s in splits]):
            run.say(f"{TOO_FEW_TO_TUNE}, so the members' votes weigh the same.")

        def fused(classifiers: Sequence[Classifier]) -> Vote:
            voters = {
                name: partial(_as_member, name, tempered(classifier, temperatures[name]))
                for name, classifier in zip(fits, classifiers, strict=True)
            }
            rule: Rule = "geometric" if self.fusion == "auto" else self.fusion
            return Vote(voters, rule, self.voters[0].name, weights)

        held_out_fits = []
        for index, (train, test) in enumerate(map(examples.sides, splits)):
            own = [fit.held_out_fits[index] for fit in fits.values()]
            classifier = fused([each.classifier for each in own])
            held_out_fits.append(HeldOutFit(classifier, train, test, any(r.is_tuned for r in own)))
        return Fit(
            fused([fit.classifier for fit in fits.values()]),
            held_out_fits,
            sum((fit.size for fit in fits.values()), Size()),
            [curve for fit in fits.values() for curve in fit.curves],
        )

    @staticmethod
    def _own(member: System, examples: Examples) -> Examples:
        own = examples.where(examples.store.copy <= member.altered_copies)
        return replace(own.under(f"{member.name}/"), held_out=examples.held_out)


def _highest_shared_rate(members: Sequence[System]) -> int:
    """Of the rates that the members ask for, the highest that all can be built for."""
    rates = sorted({member.sample_rate for member in members}, reverse=True)
    for rate in rates:
        with suppress(UsageError):
            return min(member.at_rate(rate).sample_rate for member in members)
    return rates[0]


def _as_member(name: str, classifier: Classifier, features: Features) -> Scores:
    return classifier(under(features, f"{name}/"))


def _answers(held_out: HeldOutScores) -> HeldOut:
    pairs = zip(held_out.held_out_fits, held_out.scores, strict=True)
    return [(each.test, scores.probabilities) for each, scores in pairs]
