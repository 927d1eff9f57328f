"""The paper's design, and the figures that it reports on EMO-DB."""

import pandas as pd

PARTITIONS = 10
HELD_SHARE = 9 / 46
"""Of each class, for picking the epoch. As many again are scored."""
STRUCTURES: tuple[tuple[int, ...], ...] = (
    (27, 17),
    (30, 20),
    (33, 23),
    (36, 26),
    (39, 23),
    (42, 23),
)
BEST_STRUCTURE = (39, 23)
MLP_ACCURACY = 66.83

STEPS = {
    "step1_sse": "Step 1 (SSE)",
    "step3_sse": "Step 3 (SSE)",
    "step5_sse": "Step 5 (SSE)",
    "step7_accuracy": "Step 7 (%)",
}

# A row for each of the structures: Table 4's accuracy, then the steps from Table 5 or 6.
QUOTED = {
    "PA": pd.DataFrame(
        [
            (64.60, 8.18, 1.54, 9.66, 42.54),
            (66.83, 11.35, 1.83, 6.04, 46.51),
            (65.87, 7.08, 1.59, 6.05, 43.81),
            (64.13, 8.16, 1.87, 7.51, 46.35),
            (63.33, 9.25, 1.70, 8.04, 42.54),
            (61.11, 9.90, 2.74, 11.87, 47.62),
        ],
        columns=["accuracy", *STEPS],
    ),
    "PB": pd.DataFrame(
        [
            (68.73, 4.08, 0.54, 3.65, 48.41),
            (69.21, 7.28, 1.45, 3.23, 45.87),
            (68.73, 5.15, 0.96, 3.39, 44.76),
            (68.89, 7.13, 1.54, 3.26, 47.94),
            (70.95, 7.47, 1.45, 3.26, 48.10),
            (69.36, 10.35, 2.25, 3.23, 47.78),
        ],
        columns=["accuracy", *STEPS],
    ),
}
