"""Faults in labelled data, each with what to do about it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

import numpy as np

from soundscene.choices import FOLDS
from soundscene.data.corpus.corpus import Corpus, TagCorpus
from soundscene.data.corpus.facts import Facts
from soundscene.data.corpus.protocol import EvaluationProtocol, given_splits, leaking
from soundscene.data.corpus.reading import despite_failures, similar_labels
from soundscene.data.corpus.splits import grouped_splits
from soundscene.errors import counted, some_of
from soundscene.evaluation.cross_validation import cross_validate
from soundscene.evaluation.finding import Finding
from soundscene.evaluation.tags.checks import missing_counterparts, unlisted_tags
from soundscene.systems.texture import Texture
from soundscene.training.preparation import FeatureCache
from soundscene.training.system import Run

CLIPPED_SHARE = 0.01
SHORT_SECONDS = 0.5
RARE_GROUPS, RARE_SHARE = 5, 0.1
# A trait gives a label away if this share of its groups has it, and as few of the others.
TELLTALE_SHARE, TELLTALE_GROUPS = 0.9, 3
MISLABELLED_CONFIDENCE, MISLABELLED_OWN = 0.9, 0.02


def find_faults(corpus: Corpus, run: Run) -> list[Finding]:
    checks = (_files, _duplicates, _groups_across_folds, _label_names, _rare_labels, _giveaways)
    findings = [each for check in checks for each in check(corpus)]
    has_sound = np.array([not facts.is_silent for facts in corpus.facts])
    if isinstance(corpus, TagCorpus):
        findings += missing_counterparts(corpus)
        tagged = corpus.subset(np.flatnonzero(has_sound))
        return findings + despite_failures(lambda own: list(unlisted_tags(own, run)), tagged)
    sounding = corpus.subset(np.flatnonzero(has_sound & corpus.members.any(axis=1)))
    return findings + despite_failures(lambda usable: list(_mislabelled(usable, run)), sounding)


def _names(corpus: Corpus, indices: Iterable[int]) -> tuple[str, ...]:
    return tuple(corpus.clips[index].key for index in indices)


def _sets(keys: Iterable[Hashable]) -> dict[Hashable, list[int]]:
    members = defaultdict(list)
    for index, key in enumerate(keys):
        members[key].append(index)
    return members


def _files(corpus: Corpus) -> Iterator[Finding]:
    for clip, reason in corpus.unreadable:
        yield Finding("unreadable", reason, (clip.key,))
    faults: dict[str, tuple[Callable[[Facts], object], str]] = {
        "damaged": (
            lambda facts: facts.damage,
            "cut off or damaged. What is left is used; copy them again if you can.",
        ),
        "silent": (
            lambda facts: facts.is_silent,
            "of digital silence. Training leaves them out; check the recorder, or delete them.",
        ),
        "clipped": (
            lambda facts: facts.clipped_share >= CLIPPED_SHARE,
            f"with {CLIPPED_SHARE:.0%} or more of the samples at full scale. The distortion can "
            "become a cue; record with less gain, or remove them if they are mostly of one label.",
        ),
        "short": (
            lambda facts: facts.seconds < SHORT_SECONDS,
            f"under {SHORT_SECONDS} s. They are repeated to fill the window; use longer ones.",
        ),
    }
    for kind, (applies, message) in faults.items():
        if found := [index for index, facts in enumerate(corpus.facts) if applies(facts)]:
            yield Finding(kind, f"{counted(len(found), 'clip')} {message}", _names(corpus, found))


def _duplicates(corpus: Corpus) -> Iterator[Finding]:
    for copies in _sets(corpus.copies.tolist()).values():
        labels = sorted({str(corpus.clips[index].tags) for index in copies})
        if len(labels) > 1:
            advice = f" under different labels, {some_of(labels)}. Keep the one that is right."
        else:
            advice = ". Splits keep them together; delete all but one, so that it counts once."
        if len(copies) > 1:
            message = f"{len(copies)} clips hold the same audio{advice}"
            yield Finding("duplicate", message, _names(corpus, copies))


def _groups_across_folds(corpus: Corpus) -> Iterator[Finding]:
    leaks = [split.train[leaking(split, corpus.groups)] for split in given_splits(corpus)]
    groups = np.unique(corpus.groups[np.concatenate(leaks)]) if leaks else np.zeros(0)
    if len(groups):
        advice = "Give each group one fold; until then, evaluate does not train on such clips."
        if corpus.dataset.public_name:
            advice = "The official folds are used as they are, so say so beside the score."
        yield Finding(
            "group_across_folds",
            f"The folds split {counted(len(groups), 'group')}, which flatters a score. {advice}",
            _names(corpus, np.flatnonzero(np.isin(corpus.groups, groups))),
        )


def _label_names(corpus: Corpus) -> Iterator[Finding]:
    if len(corpus.labels) < 2 and not corpus.dataset.has_tags:
        yield Finding("one_label", "There is only one label. Add examples of another.")
    sizes = Counter(label for clip in corpus.clips for label in clip.tags.present)
    for alike in similar_labels(corpus.labels):
        rarest = min(alike, key=sizes.__getitem__)
        yield Finding(
            "similar_labels",
            f"The labels {some_of(alike)} differ only in case or spacing, but are trained apart. "
            "Spell them alike.",
            tuple(clip.key for clip in corpus.clips if rarest in clip.tags.present),
        )


def _rare_labels(corpus: Corpus) -> Iterator[Finding]:
    groups, clips = corpus.groups_per_label, corpus.members.sum(axis=0)
    for label in np.flatnonzero(
        (groups < RARE_GROUPS) | (clips < RARE_SHARE * np.median(clips if len(clips) else 0))
    ):
        effect = "it cannot be scored" if groups[label] < 2 else "its score will be unsure"
        yield Finding(
            "rare_label",
            f'"{corpus.labels[label]}" has {counted(clips[label], "clip")} in '
            f"{counted(groups[label], 'group')}, so {effect}. Record it in more places.",
            _names(corpus, np.flatnonzero(corpus.members[:, label])),
        )


def _giveaways(corpus: Corpus) -> Iterator[Finding]:
    # One clip speaks for each group: the clips of one take share a format by nature.
    speakers = np.unique(np.stack([corpus.targets, corpus.groups]), axis=1, return_index=True)[1]
    facts = [corpus.facts[index] for index in speakers]
    traits = {
        "sample rate": np.array([f"{each.sample_rate} Hz" for each in facts]),
        "codec": np.array([each.codec for each in facts]),
        "channel count": np.array([str(each.channels) for each in facts]),
    }
    seconds = np.array([each.seconds for each in facts])
    for number, label in enumerate(corpus.labels):
        own = corpus.members[speakers, number]
        if min(own.sum(), (~own).sum()) < TELLTALE_GROUPS:
            continue
        signs = {}
        for trait, values in traits.items():
            usual = Counter(values[own].tolist()).most_common(1)[0][0]
            signs[f"{trait} ({usual})"] = values == usual
        low, high = np.quantile(seconds[own], [0.05, 0.95], method="nearest")
        is_as_long = (seconds >= low / 1.1) & (seconds <= high * 1.1)
        signs[f"duration ({low:.3g} to {high:.3g} s)"] = is_as_long
        for sign, has in signs.items():
            if has[own].mean() >= TELLTALE_SHARE and has[~own].mean() <= 1 - TELLTALE_SHARE:
                yield Finding(
                    "format_cue",
                    f'The {sign} alone gives "{label}" away, so a model may learn the recorder, '
                    "not the sound. Record every label with the same equipment and settings.",
                    _names(corpus, np.flatnonzero(corpus.members[:, number])),
                )


def _mislabelled(corpus: Corpus, run: Run) -> Iterator[Finding]:
    splits = grouped_splits(corpus.targets, corpus.groups, FOLDS, run.seed) if corpus.clips else []
    if not splits:
        return
    system = Texture(altered_copies=0, unknown=False)
    scored = cross_validate(
        system, FeatureCache(system, corpus, run), EvaluationProtocol(tuple(splits), "", ()), run
    )
    confidence = scored.probabilities.max(axis=1)
    own = scored.probabilities[np.arange(len(confidence)), scored.truth]
    suspects = np.flatnonzero((confidence >= MISLABELLED_CONFIDENCE) & (own <= MISLABELLED_OWN))
    for row in suspects[np.argsort(own[suspects])]:
        clip = corpus.clips[scored.tested[row]]
        yield Finding(
            "mislabelled",
            f'This clip is labelled "{clip.label}", but a model trained on the others hears '
            f'"{scored.labels[scored.predicted[row]]}" ({confidence[row]:.0%}). Listen to it.',
            (clip.key,),
        )
