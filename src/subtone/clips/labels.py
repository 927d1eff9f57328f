"""One spelling for each class, and one label for each clip."""

import difflib
import logging
import re
import unicodedata

import pandas as pd

from subtone.clips.text import quoted
from subtone.errors import TableError

PLACEHOLDERS = frozenset({"na", "n/a", "<na>", "nan", "null", "-", "?"})
NO_LABEL = ("unlabelled", "unlabeled")
MOST_CLASSES_COMPARED = 200

_ENDING = re.compile(r"\.\Z|(?<=\d)\.0+\Z")

log = logging.getLogger(__name__)


def class_key(label: str) -> str:
    """Return what the spellings of one class have in common."""
    return " ".join(_ENDING.sub("", unicodedata.normalize("NFKC", label).casefold()).split())


def blank_unlabelled(labels: pd.Series) -> pd.Series:
    """Blank the labels that say in words that there is none."""
    return labels.mask(labels.str.lower().isin(NO_LABEL))


def settle_labels(clips: pd.DataFrame) -> pd.DataFrame:
    """Give each class its commonest spelling, and each clip its raters' majority."""
    if clips["label"].isna().all():
        return clips
    clips = take_majority(clips.assign(label=unify_spellings(clips["label"])))
    check_classes(clips)
    return clips


def check_classes(clips: pd.DataFrame) -> None:
    """Point out labels that are probably not meant as classes."""
    counts = clips["label"].value_counts()
    _check_placeholders(clips, counts)
    _point_out_typos(clips, counts)


def unify_spellings(labels: pd.Series) -> pd.Series:
    counts = labels.value_counts(sort=False).sort_values(ascending=False, kind="stable")
    commonest: dict[str, str] = {}
    names = {label: commonest.setdefault(class_key(label), label) for label in counts.index}
    return labels if len(commonest) == len(names) else labels.map(names).astype("str")


def number_clips(clips: pd.DataFrame) -> pd.Series:
    """Number the rows so that those of one clip share a number."""
    identity = [name for name in ("path", "start", "end", "channel", "speaker") if name in clips]
    return clips.fillna({"start": 0}).groupby(identity, dropna=False, sort=False).ngroup()


def take_majority(clips: pd.DataFrame) -> pd.DataFrame:
    """Merge the rows of each labelled clip into its first. A tie leaves the clip unlabelled."""
    if clips["path"].is_unique:
        return clips
    clip = number_clips(clips)
    votes = pd.DataFrame({"clip": clip, "label": clips["label"]}).value_counts().reset_index()
    by_clip = votes.groupby("clip")["count"]
    leading = votes[votes["count"] == by_clip.transform("max")]
    winners = leading.drop_duplicates("clip", keep=False).set_index("clip")["label"]
    kept = ~(clip.duplicated() & clip.isin(votes["clip"]))
    merged = clips[kept].assign(label=clip[kept].map(winners).astype("str"))
    if rated := int((by_clip.sum() > 1).sum()):
        log.info("%d clips have several labels, and take the majority.", rated)
    tied = merged[clip[kept].isin(votes["clip"]) & merged["label"].isna()]
    if len(tied):
        log.warning(
            "%d of the clips are left unlabelled because their raters tie (the first: %s).",
            len(tied),
            _place(tied),
        )
    return merged.reset_index(drop=True)


def _check_placeholders(clips: pd.DataFrame, counts: pd.Series) -> None:
    for label, count in counts.items():
        if str(label).casefold() not in PLACEHOLDERS:
            continue
        place = _place(clips[clips["label"] == label])
        # Most of a column without one blank: this is how R and databases write "no label".
        if count > max(len(clips) / 2, 5) and clips["label"].notna().all():
            raise TableError(
                f"{place}: the label {label!r}, on {count} of {len(clips)} rows, could be a class "
                "or mean no label. Leave those cells blank, or give the class another name."
            )
        log.warning("%s: %r is read as a class. For no label, leave the cell blank.", place, label)


def _point_out_typos(clips: pd.DataFrame, counts: pd.Series) -> None:
    if len(counts) > MOST_CLASSES_COMPARED:
        return
    for rare, count in counts.items():
        for common in counts.index[counts >= 2 * count]:
            if _is_slip(class_key(str(rare)), class_key(common)):
                log.warning(
                    "%s: is %s (%d clips) a typo for %s (%d clips)? They are read as two classes.",
                    _place(clips[clips["label"] == rare]),
                    *(quoted([str(rare)]), count, quoted([common]), counts[common]),
                )
                break


def _is_slip(rare: str, common: str) -> bool:
    if re.findall(r"-?\d+", rare) != re.findall(r"-?\d+", common) or rare == f"un{common}":
        return False
    if len(common) > 2 and sorted(rare) == sorted(common):
        return True
    return difflib.SequenceMatcher(None, rare[:100], common[:100]).ratio() >= 0.8


def _place(clips: pd.DataFrame) -> str:
    return clips["origin"].iloc[0] or clips["file"].iloc[0]
