"""One tool's work on a folder of WAV files, run in that tool's environment.

    python -P work.py TOOL SETTING FOLDER [FILE]

Prints the seconds that the work takes once the tool is loaded, and has warmed up on FILE.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

Work = Callable[[list[str]], object]


def subtone_extract(features: str) -> Work:
    import subtone

    return lambda files: subtone.extract(files, features=features)


def subtone_predict(model_file: str) -> Work:
    import subtone

    return subtone.load(model_file).predict


def opensmile_extract(feature_set: str) -> Work:
    import opensmile

    return opensmile.Smile(opensmile.FeatureSet[feature_set]).process_files


def transformers_encode(name: str) -> Work:
    import soundfile
    import torch
    from transformers import WhisperFeatureExtractor, WhisperModel

    spectrogram = WhisperFeatureExtractor()
    encoder = WhisperModel.from_pretrained(name).encoder

    @torch.inference_mode()
    def encode(files: list[str]) -> list[torch.Tensor]:
        windows = (window for file in files for window in soundfile.blocks(file, 30 * 16000))
        inputs = (spectrogram(each, sampling_rate=16000, return_tensors="pt") for each in windows)
        return [encoder(each.input_features).last_hidden_state.mean(dim=1) for each in inputs]

    return encode


TOOLS = {
    tool.__name__: tool
    for tool in (subtone_extract, subtone_predict, opensmile_extract, transformers_encode)
}

if __name__ == "__main__":
    tool, setting, folder, *warm_up = sys.argv[1:]
    work = TOOLS[tool](setting)
    if warm_up:
        work(warm_up)
    files = sorted(map(str, Path(folder).glob("*.wav")))
    began = time.perf_counter()
    work(files)
    print(time.perf_counter() - began)
