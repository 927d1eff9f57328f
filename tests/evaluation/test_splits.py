import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from subtone.errors import DataError
from subtone.evaluation.kinship import find_copies
from subtone.evaluation.splits import draw_orders, keep_labels, split_clips
from subtone.features.extractor import Extractor
from subtone.model.dataset import load_dataset, read_dataset


@settings(max_examples=30)
@given(
    seed=st.integers(0, 2**31),
    folds=st.none() | st.integers(2, 4),
    unnamed=st.sampled_from([0, 0, 0.3, 1]),
    unlabelled=st.sampled_from([0, 0.4]),
)
def test_no_fold_shares_a_speaker_recording_or_duplicate(
    feature_table, seed, folds, unnamed, unlabelled
):
    rng = np.random.default_rng(seed)
    table = feature_table(speakers=12, classes=("a", "b"), each=3, seed=seed)
    features = [name for name in table if name.startswith("x")]
    for columns in (["file"], features):
        for target, source in rng.integers(len(table), size=(3, 2)):
            table.loc[target, columns] = table.loc[source, columns]
    table["speaker"] = table["speaker"].mask(rng.random(len(table)) < unnamed)
    table["label"] = table["label"].mask(rng.random(len(table)) < unlabelled)
    try:
        split = split_clips(read_dataset(table), folds=folds, seed=seed)
    except DataError:
        assume(False)

    assert sum(fold.test.astype(int) for fold in split.folds).tolist() == [*table["label"].notna()]
    assert folds in (None, len(split.folds))
    for fold in split.folds:
        for tie in ("speaker", "file", "x0"):
            assert not set(table[tie][fold.train].dropna()) & set(table[tie][fold.test])
        assert set(table["label"][fold.train].dropna()) == {"a", "b"}


@given(seed=st.integers(0, 2**31), budget=st.integers(1, 12))
def test_the_labels_kept_are_each_class_s_first_in_the_draw(seed, budget):
    rng = np.random.default_rng(seed)
    labels, order = pd.Series(rng.choice(["a", "b", None], 30), dtype="str"), rng.permutation(30)
    first = labels.iloc[np.argsort(order)].dropna().to_frame("c").groupby("c").head(budget)
    assert keep_labels(labels, order, budget).dropna().to_dict() == first["c"].to_dict()


def test_with_nothing_shared_all_other_speakers_train(feature_table):
    for fold in split_clips(read_dataset(feature_table(speakers=7))).folds:
        assert (fold.train == ~fold.test).all()


def test_a_recording_column_keeps_its_clips_together(feature_table):
    table = feature_table(speakers=6)
    table["recording"] = "call " + (table.index // 24).astype(str)
    folds = split_clips(read_dataset(table)).folds
    assert [table["recording"][fold.test].nunique() for fold in folds] == [1, 1, 1]


def test_a_blank_fold_only_trains(feature_table):
    table = feature_table().assign(Fold=lambda t: np.where(t["speaker"] == "s0", "test", None))
    (fold,) = split_clips(read_dataset(table)).folds
    assert (fold.test.sum(), fold.train.sum()) == (12, 36)


def test_given_folds_that_share_a_speaker_are_refused_unless_replaced(feature_table):
    dataset = read_dataset(feature_table().assign(fold=lambda table: table.index % 2))
    with pytest.raises(DataError, match=r"row \d has the same speaker as .*--folds"):
        split_clips(dataset)
    assert len(split_clips(dataset, folds=3).folds) == 3


def test_given_folds_do_not_train_on_a_test_clip_s_duplicate(feature_table):
    table = feature_table().assign(fold=lambda table: table["speaker"])
    table.iloc[-1, 3:-1] = table.iloc[0, 3:-1]
    split = split_clips(read_dataset(table))
    assert not split.folds[0].train[-1]
    assert "2 clips are duplicates" in split.notes[0]


def test_draw_columns_are_taken_in_order_and_must_be_numbers():
    clips = pd.DataFrame({"label": ["a", "b"], "origin": ["row 2", "row 3"]})
    clips = clips.assign(draw10=["10", "9"], draw2=["1", "2"])
    assert draw_orders(clips).tolist() == [[1, 2], [10, 9]]
    with pytest.raises(DataError, match="row 3: draw2 must be a number"):
        draw_orders(clips.assign(draw2=["1", "x"]))


def test_a_quieter_copy_is_a_duplicate_and_other_clips_are_not(speech, write_wav, tmp_path):
    from subtone.audio.decode import read

    copy = write_wav(tmp_path / "copy.wav", 0.8 * read(speech["file"][0]))
    clips = pd.concat([speech, pd.DataFrame({"file": [str(copy)]})], ignore_index=True)
    copies = find_copies(load_dataset(clips, extractor=Extractor("is09")))
    assert copies[0] == copies[-1]
    assert len(set(copies)) == len(speech)


def test_a_guessed_voice_stays_with_its_like_but_does_not_take_their_name(feature_table):
    table = feature_table(speakers=6, noise=0.02)
    is_blank = table.index % 4 == 0
    split = split_clips(read_dataset(table.assign(speaker=table["speaker"].mask(is_blank))))
    assert split.voices[~is_blank].tolist() == table["speaker"][~is_blank].tolist()
    assert split.voices[is_blank].str.match("like s|voice ").all()
    for fold in split.folds:
        alike = split.voices.str.removeprefix("like ")
        assert not set(alike[fold.train]) & set(alike[fold.test])


def test_names_made_up_for_channels_are_not_taken_for_speakers(feature_table):
    table = feature_table(speakers=8)
    table = table.assign(file=table["speaker"] + ".wav", channel=table.index % 2)
    named = split_clips(read_dataset(table))
    table["speaker"] = "calls/" + table["file"] + " channel " + table["channel"].astype(str)
    assert named.notes == []
    assert "similar voices" in split_clips(read_dataset(table)).notes[0]
