"""The paper's own results, in UAR (%), on corpora that are not ours."""

from collections.abc import Mapping
from typing import NamedTuple


class Quoted(NamedTuple):
    meaning: str
    budgets: tuple[int, ...]
    rows: Mapping[str, str]
    """For each row, its cells with commas between."""


_BEST = "best of ten trials on FAU Aibo"
_BUDGETS = (100, 200, 500, 1000)

TABLE_3 = Quoted(
    "mean ± deviation (best) of ten trials on FAU Aibo",
    _BUDGETS,
    {
        "DNN": "33.5 ± 2.1, 34.9 ± 1.8, 36.8 ± 1.9, 38.6 ± 1.3",
        "SVM": "32.8 ± 1.9, 33.8 ± 2.4, 36.0 ± 1.6, 37.6 ± 1.5",
        "Self-training + SVM": "32.1 ± 2.0, 34.1 ± 2.1, 36.9 ± 1.2, 39.6 ± 0.6",
        "Label propagation + SVM": "29.9 ± 2.2, 32.7 ± 1.7, 33.9 ± 1.3, 35.6 ± 1.3",
        "Label spreading + SVM": "30.6 ± 2.1, 33.7 ± 1.5, 35.0 ± 1.4, 36.4 ± 1.2",
        "DAE + SVM": "34.7 ± 1.3, 35.3 ± 2.2, 38.9 ± 1.1, 40.3 ± 0.9",
        "SS-AE": "36.6 ± 1.6 (39.9), 38.4 ± 2.1 (42.4), 40.1 ± 1.6 (42.6), 41.5 ± 1.1 (43.2)",
        # Our copy of the paper lacks the third mean. Table V gives the best trial.
        "SS-AE-Skip": "36.5 ± 1.8 (40.1), 38.5 ± 2.5 (43.1), (43.1), 41.8 ± 1.0 (43.6)",
    },
)
EARLIER_WORK = (
    "The paper also quotes others' results on FAU Aibo with all labels: the challenge's baseline "
    "38.2, convolutional LSTM 39.7, contractive autoencoders 40.2, Bayesian logistic regression "
    "41.6, GMM 41.7, uLSIF 42.7, ranking SVM 44.8 and deep belief networks 45.6."
)
MORE_LABELS = Quoted(
    "mean of ten trials on FAU Aibo",
    (1500, 2000),
    {"SS-AE": "42.3, 42.7", "SS-AE-Skip": "42.5, 42.8"},
)
TABLE_4 = Quoted(
    _BEST,
    _BUDGETS,
    {
        "Sparse AE + SVM": "32.8, 35.5, 38.8, 39.8",
        "Winner-take-all AE + SVM": "34.8, 38.6, 40.5, 40.6",
        "SS-AE + SVM": "41.1, 42.1, 43.6, 44.3",
        "SS-AE-Skip + SVM": "41.1, 42.5, 42.8, 44.3",
    },
)
TABLE_5 = Quoted(
    _BEST,
    _BUDGETS,
    {
        "SS-AE, sparse": "37.2, 39.6, 40.7, 42.0",
        "SS-AE-Skip, sparse": "37.7, 40.2, 42.0, 43.2",
        "SS-AE, winner-take-all": "32.1, 34.3, 35.1, 38.8",
        "SS-AE-Skip, winner-take-all": "37.9, 40.2, 41.4, 42.8",
        "SS-AE, denoising": "39.9, 42.4, 42.6, 43.2",
        "SS-AE-Skip, denoising": "40.1, 43.1, 43.1, 43.6",
    },
)
TABLE_6 = Quoted(
    _BEST,
    _BUDGETS,
    {
        "SS-AE, is09": "39.9, 42.4, 42.6, 43.2",
        "SS-AE-Skip, is09": "40.1, 43.1, 43.1, 43.6",
        "SS-AE, is10": "39.6, 41.2, 42.3, 43.5",
        "SS-AE-Skip, is10": "40.0, 43.0, 43.0, 43.7",
        "SS-AE, is11": "40.0, 41.9, 43.2, 44.5",
        "SS-AE-Skip, is11": "40.2, 41.1, 43.6, 44.0",
        "SS-AE, is12": "39.9, 40.9, 43.2, 44.0",
        "SS-AE-Skip, is12": "40.4, 42.4, 42.8, 43.9",
        "SS-AE, is13": "40.9, 41.7, 43.0, 43.9",
        "SS-AE-Skip, is13": "40.0, 43.1, 43.1, 44.1",
    },
)
TABLE_7 = Quoted(
    _BEST,
    _BUDGETS,
    {
        "SS-AE, ABC": "36.1, 38.0, 39.2, 41.2",
        "SS-AE, EMO": "38.6, 41.5, 42.4, 43.2",
        "SS-AE, SUSAS": "35.2, 36.4, 37.6, 39.7",
        "SS-AE, ABC + EMO": "38.6, 42.2, 42.2, 43.3",
        "SS-AE, ABC + SUSAS": "35.4, 38.0, 40.4, 40.5",
        "SS-AE, EMO + SUSAS": "39.4, 41.0, 42.6, 43.2",
        "SS-AE, ABC + EMO + SUSAS": "38.8, 42.0, 41.7, 42.1",
        "SS-AE, mean of the best": "37.4, 39.9, 40.9, 41.9",
        "SS-AE-Skip, ABC": "37.2, 39.4, 41.4, 40.8",
        "SS-AE-Skip, EMO": "39.7, 41.6, 43.3, 42.9",
        "SS-AE-Skip, SUSAS": "38.0, 38.0, 41.7, 42.2",
        "SS-AE-Skip, ABC + EMO": "39.5, 41.6, 43.1, 42.8",
        "SS-AE-Skip, ABC + SUSAS": "35.5, 39.0, 41.3, 41.8",
        "SS-AE-Skip, EMO + SUSAS": "39.2, 40.7, 42.9, 43.6",
        "SS-AE-Skip, ABC + EMO + SUSAS": "38.5, 41.1, 42.6, 42.7",
        "SS-AE-Skip, mean of the best": "38.2, 40.2, 42.3, 42.4",
    },
)
FIGURE_3 = Quoted(
    "mean ± deviation of ten trials on GeWEC, from whispered to normal speech",
    (640,),
    {
        "SS-AE-Skip, EMO": "63.6 ± 1.4",
        "SVM": "53.4",
        "DAE + SVM": "53.1 ± 1.7",
        "uLSIF + SVM": "49.2 ± 0.1",
        "Modified group delay + SVM": "54.8",
    },
)
