"""How much of each recording, and of each speaker, went to each class."""

import pandas as pd


def summarise(predictions: pd.DataFrame) -> pd.DataFrame:
    """Sum predictions up by file and speaker, and then by speaker over all files.

    ``by`` tells the two kinds of row apart. ``seconds`` is the time that got a label, each
    ``share_<class>`` is a fraction of it, and ``label`` is the class with the most. Rows with no
    times, as from some feature tables, count as equally long.
    """
    keys = [name for name in ("file", "speaker", "channel") if name in predictions]
    parts = [_total(predictions, keys).assign(by="file")]
    if "speaker" in keys:
        named = predictions[predictions["speaker"].notna()]
        parts.append(_total(named, ["speaker"]).assign(by="speaker"))
    summary = pd.concat(parts, ignore_index=True)
    return summary[["by", *summary.columns.drop("by")]]


def classes_of(predictions: pd.DataFrame) -> list[str]:
    return [name.removeprefix("p_") for name in predictions.columns if name.startswith("p_")]


def _total(predictions: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    labels, classes = predictions["label"], classes_of(predictions)
    seconds = (predictions["end"] - predictions["start"]).where(labels.notna(), 0)
    weights = seconds if seconds.notna().all() else labels.notna().astype(float)
    groups = [predictions[key] for key in keys]

    def sums(columns: dict[str, pd.Series]) -> pd.DataFrame:
        return pd.DataFrame(columns).groupby(groups, dropna=False, sort=False).sum(min_count=1)

    totals = sums({"utterances": labels.notna(), "no_label": labels.isna(), "seconds": seconds})
    by_class = sums({name: weights.where(labels == name, 0) for name in classes})
    shares = by_class.div(by_class.sum(axis=1), axis=0)
    totals["label"] = by_class.idxmax(axis=1).where(totals["utterances"] > 0).astype("str")
    shares = shares.add_prefix("share_").round(4)
    return pd.concat([totals.round({"seconds": 3}), shares], axis=1).reset_index()
