"""The one training loop of every network: devices, precision, schedules and checkpoints."""

import copy
import math
import pickle
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import update_bn

from soundscene.arrays import Ints
from soundscene.errors import SoundsceneError
from soundscene.files import make_folder, replacing
from soundscene.progress import log, task
from soundscene.training.fit import Curve
from soundscene.training.neural.devices import (
    choose_device,
    exact,
    has_bfloat16,
    random_states,
    restore_random_states,
)
from soundscene.training.neural.network import Network
from soundscene.training.neural.spectra import Items

CHECKPOINT_SECONDS = 20.0

Loss = Callable[[Tensor, Tensor], Tensor]


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """`halve_after` and `stop_after` count epochs without a fall in the validation loss.

    With `norm_items`, each epoch ends by measuring the batch norms' statistics on that many items.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    keeps_best: bool
    halve_after: int = 0
    stop_after: int = 0
    weight_decay: float = 0.0
    anneal: bool = False
    norm_items: int = 0


@dataclass(frozen=True, kw_only=True)
class TrainingJob:
    """`key` changes with everything that the trained weights depend on."""

    name: str
    key: str
    seed: int
    device: str
    precision: str
    checkpoints: Path | None


@dataclass
class _Progress:
    step: int = 0
    loss_total: float = 0.0
    rate_scale: float = 1.0
    stale_epochs: int = 0
    training: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    best_weights: dict[str, Tensor] | None = None
    is_finished: bool = False


def train(
    network: Network,
    items: Items,
    validation: Items | None,
    schedule: Schedule,
    job: TrainingJob,
    loss: Loss | None = None,
) -> Curve:
    """Train in place, by the schedule. A checkpoint of `job` is taken up."""
    device = choose_device(job.device)
    try:
        trainer = _Trainer(network.to(device), schedule, job, device, loss or network.loss)
        with exact(device):
            trainer.run(items, validation)
    except torch.OutOfMemoryError as error:
        raise SoundsceneError(
            f"the device is out of memory. Try --set batch_size={max(schedule.batch_size // 2, 2)}."
        ) from error
    network.cpu().eval()
    return Curve(job.name, trainer.progress.training, trainer.progress.validation)


class _Trainer:
    def __init__(
        self,
        network: Network,
        schedule: Schedule,
        job: TrainingJob,
        device: torch.device,
        loss: Loss,
    ) -> None:
        self.network, self.schedule, self.job = network, schedule, job
        self.device, self.loss = device, loss
        self.optimiser = torch.optim.AdamW(
            [weight for weight in network.parameters() if weight.requires_grad],
            eps=1e-7,  # As in Keras, which the papers used.
            weight_decay=schedule.weight_decay,
            fused=True,
        )
        is_half = has_bfloat16(device) if job.precision == "auto" else job.precision == "bfloat16"
        self.autocast = partial(torch.autocast, device.type, torch.bfloat16, enabled=is_half)
        self.path = job.checkpoints / f"{job.key}.pt" if job.checkpoints else None
        self.progress = _Progress()
        self.saved = time.monotonic()

    def run(self, items: Items, validation: Items | None) -> None:
        steps = self._batch_count(len(items))
        total = steps * self.schedule.epochs
        self._resume()
        progress = self.progress
        with task(self.job.name, total) as shown:
            shown.skip(total if progress.is_finished else progress.step)
            while not progress.is_finished:
                epoch, done = divmod(progress.step, steps)
                order = items.shuffled(np.random.default_rng([self.job.seed, epoch]))
                self.network.train()
                for chosen in np.array_split(order, steps)[done:]:
                    if time.monotonic() - self.saved > CHECKPOINT_SECONDS:
                        self._save()
                    self._step(items.take(chosen), progress.step / total)
                    shown.advance()
                if self.schedule.norm_items:
                    self._measure_norms(items, order[: self.schedule.norm_items])
                self._end_epoch(steps, validation)

    def _batch_count(self, items: int) -> int:
        # Batches of nearly equal size: a last batch of one would break batch normalisation.
        return max(min(-(-items // self.schedule.batch_size), items // 2), 1)

    def _tensors(self, batch: tuple[Any, Any]) -> list[Tensor]:
        return [torch.from_numpy(array).to(self.device) for array in batch]

    def _step(self, batch: tuple[Any, Any], share_done: float) -> None:
        rate = self.schedule.learning_rate * self.progress.rate_scale
        if self.schedule.anneal:
            rate *= min(0.05 + 10 * share_done, 0.5 + 0.5 * math.cos(math.pi * share_done))
        self.optimiser.param_groups[0]["lr"] = rate
        with self.autocast():
            loss = self.loss(*self._tensors(batch))
        self.optimiser.zero_grad()
        torch.autograd.backward(loss + self.network.penalty())
        self.optimiser.step()
        self.progress.loss_total += loss.item()
        self.progress.step += 1

    def _measure_norms(self, items: Items, chosen: Ints) -> None:
        batches = np.array_split(chosen, self._batch_count(len(chosen)))
        with self.autocast():
            update_bn((self._tensors(items.take(each)) for each in batches), self.network)

    def _end_epoch(self, steps: int, validation: Items | None) -> None:
        progress, schedule = self.progress, self.schedule
        if not math.isfinite(progress.loss_total):
            raise SoundsceneError(f"{self.job.name} diverged. Set a lower learning_rate.")
        progress.training.append(progress.loss_total / steps)
        progress.loss_total = 0.0
        if validation is not None:
            self._validate(validation)
        is_stale = 0 < schedule.stop_after <= progress.stale_epochs
        if is_stale or len(progress.training) == schedule.epochs:
            if progress.best_weights and schedule.keeps_best:
                self.network.load_state_dict(progress.best_weights)
            progress.is_finished, progress.best_weights = True, None
            self._save()

    def _validate(self, items: Items) -> None:
        progress, total = self.progress, 0.0
        self.network.eval()
        batches = -(-len(items) // self.schedule.batch_size)
        with torch.no_grad(), self.autocast():
            for chosen in np.array_split(np.arange(len(items)), batches):
                total += self.loss(*self._tensors(items.take(chosen))).item() * len(chosen)
        if total / len(items) < min(progress.validation, default=math.inf):
            progress.best_weights = copy.deepcopy(self.network.state_dict())
            progress.stale_epochs = 0
        else:
            progress.stale_epochs += 1
            if self.schedule.halve_after and progress.stale_epochs % self.schedule.halve_after == 0:
                progress.rate_scale /= 2
        progress.validation.append(total / len(items))

    def _save(self) -> None:
        self.saved = time.monotonic()
        if self.path is None:
            return
        state = {
            "progress": vars(self.progress),
            "weights": self.network.state_dict(),
            "optimiser": None if self.progress.is_finished else self.optimiser.state_dict(),
            "random": random_states(self.device),
        }
        make_folder(self.path.parent)
        with replacing(self.path) as draft, draft.open("wb") as file:
            torch.save(state, file)

    def _resume(self) -> None:
        if self.path is None:
            return
        # A checkpoint that is missing or unreadable costs only the work that it held.
        with suppress(OSError, EOFError, RuntimeError, pickle.UnpicklingError):
            state = torch.load(self.path, map_location="cpu", weights_only=True)
            self.network.load_state_dict(state["weights"])
            self.progress = _Progress(**state["progress"])
            restore_random_states(state["random"], self.device)
            if not self.progress.is_finished:
                self.optimiser.load_state_dict(state["optimiser"])
                log.info("Resuming %s in epoch %d.", self.job.name, len(self.progress.training) + 1)
