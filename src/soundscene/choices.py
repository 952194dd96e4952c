"""The options' values and defaults, which the command line must know without importing NumPy."""

from typing import Literal

PredictionFormat = Literal["table", "csv", "jsonl", "dcase2017", "dcase2020"]
TimelineFormat = Literal["table", "csv", "jsonl", "audacity", "raven"]
SurveyFormat = Literal["table", "csv"]
HitFormat = Literal["table", "csv", "jsonl"]
By = Literal["minute", "hour", "day", "hour-of-day", "file", "recorder"]
Rule = Literal["mean", "geometric", "majority", "weighted"]
Weighting = Literal["f1", "macro_f1", "precision"]

DEFAULT_SYSTEM = "texture"
EVERYDAY = "everyday"
FOLDS = 5
SWITCH_PENALTY = 2.0
EXCERPTS = 200
HITS = 20
STUDIO_PORT = 8100
