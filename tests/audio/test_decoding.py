import http.server
import os
import struct
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subtone.audio import RATE
from subtone.audio.decode import AUDIO_SUFFIXES, probe, read, stream
from subtone.errors import AudioError

LOSSLESS = {
    "wav": ("wav", "pcm_s16le", {}),
    "wav-24": ("wav", "pcm_s24le", {}),
    "wav-float": ("wav", "pcm_f32le", {}),
    "rf64": ("wav", "pcm_s16le", {"options": {"rf64": "always"}}),
    "aiff": ("aiff", "pcm_s16be", {}),
    "au": ("au", "pcm_s16be", {}),
    "flac": ("flac", "flac", {}),
    "alac": ("ipod", "alac", {"options": {"movflags": "frag_keyframe+empty_moov"}}),
    "mka": ("matroska", "flac", {}),
}
LOSSY = {
    "mp3": ("mp3", "libmp3lame", {"rate": 44100}),
    "m4a": ("mp4", "aac", {"rate": 44100}),
    "opus": ("ogg", "libopus", {}),
    "webm": ("webm", "libopus", {}),
    "mp4-video": ("mp4", "aac", {"rate": 48000, "video": True}),
    "mkv-video": ("matroska", "libmp3lame", {"rate": 44100, "video": True}),
}
WITH_DELAY = {
    "adts": ("adts", "aac", {}),
    "bare-mp3": ("mp3", "libmp3lame", {"options": {"write_xing": "0"}}),
}
FORMATS = LOSSLESS | LOSSY | WITH_DELAY


@pytest.fixture(scope="module")
def files(sounds, talk):
    return {
        name: sounds.encode(talk, container, codec, **options)
        for name, (container, codec, options) in FORMATS.items()
    }


def decode(source, **span):
    blocks = stream(source, **span)
    return np.concatenate(list(blocks)), " ".join(blocks.notes)


def error(samples, truth):
    return np.std(samples[: len(truth)] - truth) / np.std(truth)


@pytest.mark.parametrize("name", LOSSLESS | LOSSY)
def test_formats_give_the_samples_in_time_and_no_note(name, files, talk):
    samples, note = decode(files[name])
    assert abs(len(samples) - len(talk)) <= (0 if name in LOSSLESS else RATE // 20)
    assert error(samples, talk) < (1e-3 if name in LOSSLESS else 0.25)
    assert note == ""
    assert probe(files[name]).channels == 1


@pytest.mark.parametrize("name", WITH_DELAY)
def test_a_length_guessed_from_the_size_is_not_taken_for_damage(name, files):
    samples, note = decode(files[name])
    assert len(samples) == pytest.approx(12 * RATE, abs=RATE / 5)
    assert note == ""


@pytest.mark.parametrize("rate", [22050, 44100, 96000])
def test_any_rate_comes_to_16_khz(rate, sounds, talk):
    samples = read(sounds.encode(talk, rate=rate))
    assert len(samples) == len(talk)
    assert error(samples, talk) < 0.03


def test_plain_wav_is_read_as_ffmpeg_reads_it(sounds, talk):
    channels = np.stack([talk, talk[::-1]])
    plain, other = (sounds.encode(channels, *kind, rate=44100) for kind in [(), ("flac", "flac")])
    span = {"start": 1.2345, "end": 9.87, "channel": 1}
    np.testing.assert_allclose(read(plain, **span), read(other, **span), atol=1e-6)
    assert probe(plain) == probe(other) == (12, 2, 44100)


@pytest.mark.parametrize("name", FORMATS)
def test_spans_in_any_order_match_the_whole(name, files, tmp_path, rng):
    (path := tmp_path / "audio").write_bytes(files[name])
    whole = read(path)
    for start in [*rng.integers(0, 1100, 8) / 100, 0, 11, 0.3]:
        first = round(start * RATE)
        span = read(path, start=start, end=start + 0.9)
        assert len(span) == 14400
        if name in LOSSLESS:
            np.testing.assert_array_equal(span, whole[first : first + 14400])
        else:  # AAC makes up some noise anew; being out by a sample would give 0.3 or more.
            assert error(span[100:], whole[first + 100 : first + 14300]) < 0.1


def test_a_file_replaced_between_spans_is_read_anew(sounds, talk, tmp_path):
    path = tmp_path / "a.flac"
    for samples in (talk, -talk[: 5 * RATE]):
        path.write_bytes(sounds.encode(samples, "flac", "flac"))
        assert error(read(path, start=2, end=3), samples[2 * RATE : 3 * RATE]) < 1e-3


@pytest.mark.parametrize("name", ["wav", "flac", "opus"])
@pytest.mark.parametrize(
    ("start", "end", "message"),
    [
        (13, 14, "starts at 13 s, but the file is 12.00 s long"),
        (1e12, None, "starts at 1e.12 s"),
        (11, 13, "ends at 13 s, but the file is 12.00 s long"),
        (1, np.inf, "ends at inf s"),
        (-1, 2, "cannot start at -1 s"),
        (2, 2, "not after its start"),
    ],
)
def test_spans_outside_the_file_are_refused(name, start, end, message, files):
    with pytest.raises(AudioError, match=message):
        read(files[name], start=start, end=end)


@pytest.mark.parametrize("name", ["wav", "flac"])
def test_a_rounded_end_is_allowed(name, files):
    assert len(read(files[name], start=11, end=12.05)) == RATE


@pytest.mark.parametrize("name", ["flac", "mp3", "m4a", "wav-24"])
@pytest.mark.parametrize("suffix", [".wav", ".gsm", ".txt"])
def test_the_extension_does_not_matter(name, suffix, files, tmp_path):
    (path := tmp_path / f"é 声: %d{suffix}").write_bytes(files[name])
    np.testing.assert_array_equal(read(path), read(files[name]))


def test_tags_do_not_matter(files):
    picture = b"ID3\3\0\0\1\0\0\0" + bytes(1 << 21)
    assert len(read(picture + files["bare-mp3"])) == len(read(files["bare-mp3"]))
    latin = b"LIST\x10\0\0\0INFOINAM\4\0\0\0\xe9t\xe9\0"
    body = files["wav-24"][8:] + latin
    samples, note = decode(b"RIFF" + struct.pack("<I", len(body)) + body + picture)
    assert (len(samples), note) == (12 * RATE, "")


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"m4a", "mp4-video", "bare-mp3"}))
def test_a_cut_off_file_gives_its_start_and_says_so(name, files):
    samples, note = decode(files[name][: len(files[name]) * 3 // 5 + 1])
    assert 5 * RATE < len(samples) < 9 * RATE
    assert error(samples, read(files[name])[: 4 * RATE]) < 1e-3
    assert "cut off" in note or "damaged" in note


@pytest.mark.parametrize("name", ["flac", "mp3", "opus", "webm", "m4a"])
def test_what_follows_damage_keeps_its_time(name, files, rng):
    damaged, size = bytearray(files[name]), len(files[name])
    damaged[size // 3 : size // 3 + size // 20] = rng.bytes(size // 20)
    samples, note = decode(bytes(damaged))
    assert note
    assert error(samples, read(files[name])[: 2 * RATE]) < 1e-3
    if name != "mp3":  # It has no timestamps.
        ends = (each[11 * RATE : 12 * RATE - 800] for each in (samples, read(files[name])))
        assert error(*(end.reshape(-1, 400).std(axis=1) for end in ends)) < 0.1


@pytest.mark.parametrize("stated", [0, 1000, 0x7FFFFFDB, 0xFFFFFFFF])
def test_a_wav_that_was_never_closed_is_read_to_its_end(stated, write_wav, talk, tmp_path):
    content = bytearray(write_wav(tmp_path / "a.wav", talk).read_bytes())
    struct.pack_into("<I", content, 4, min(stated + 36, 0xFFFFFFFF))
    struct.pack_into("<I", content, 40, stated)
    samples, note = decode(bytes(content))
    np.testing.assert_array_equal(samples, read(tmp_path / "a.wav"))
    assert "unfinished" in note


def test_a_live_stream_is_read_to_its_end(sounds, talk):
    live = sounds.encode(talk, "webm", "libopus", options={"live": "1"})
    samples, note = decode(live)
    assert error(samples, talk) < 0.25
    assert "does not state its length" in note
    assert error(read(live, start=8, end=9), talk[8 * RATE : 9 * RATE]) < 0.25


def test_samples_that_are_not_numbers_are_silenced(sounds, talk):
    holed = talk.copy()
    holed[[100, 200]] = np.nan, np.inf
    samples, note = decode(sounds.encode(holed, "wav", "pcm_f32le"))
    np.testing.assert_array_equal(samples, np.nan_to_num(holed, posinf=0))
    assert "NaN" in note


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (1, -1, -1, 1, 1, -1)])
def test_channels_add_up_whatever_their_phase(signs, sounds, talk):
    assert error(read(sounds.encode(np.outer(signs, talk))), talk) < 1e-3


@pytest.mark.parametrize(
    ("count", "kind"),
    [(2, ()), (2, ("flac", "flac")), (8, ("mp4", "aac")), (16, ("wv", "wavpack"))],
)
def test_a_channel_can_be_picked(count, kind, sounds, talk):
    channels = np.stack([np.roll(talk, 9000 * shift)[: 2 * RATE] for shift in range(count)])
    file = sounds.encode(channels, *kind)
    assert probe(file).channels == count
    assert error(read(file, channel=1), channels[1]) < 0.3
    with pytest.raises(AudioError, match=f"no channel {count}: the file has {count}"):
        read(file, channel=count)


def test_what_is_not_audio_is_named(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("file,label\n" * 500)
    os.mkfifo(tmp_path / "pipe")
    messages = {
        "empty": "is empty",
        "text": "not audio",
        "pipe": "not a file",
        ".": "not a file",
        "missing": "does not exist",
        "nul\0": "cannot be read",
    }
    for name, message in messages.items():
        for action in (read, probe):
            with pytest.raises(AudioError, match=message):
                action(tmp_path / name)


def test_playlists_lead_nowhere(files, tmp_path, monkeypatch):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    (tmp_path / "a.mp3").write_bytes(files["mp3"])
    monkeypatch.chdir(tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for target in ("a.mp3", tmp_path / "a.mp3", f"http://127.0.0.1:{server.server_port}/a.mp3"):
            playlists = {
                "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:12\n#EXTINF:12,\n{target}\n"
                "#EXT-X-ENDLIST\n",
                "list.ffconcat": f"ffconcat version 1.0\nfile '{target}'\n",
            }
            for name, text in playlists.items():
                (tmp_path / name).write_text(text)
                for source in (tmp_path / name, text.encode()):
                    with pytest.raises(AudioError, match="not audio"):
                        read(source)
        server.shutdown()
    assert requests == []


@pytest.mark.parametrize("tag", [1, 3], ids=["integers", "floats"])
@pytest.mark.parametrize(
    ("channels", "rate", "hours", "message"),
    [
        (65, RATE, 0.0001, "65 channels"),
        (1, 999, 0.01, "rate is 999 Hz"),
        (1, 800_000, 0.0001, "rate is 800,000 Hz"),
        (1, 1000, 25, "limit of 24 hours"),
    ],
)
def test_limits_are_checked_before_any_sample(tag, channels, rate, hours, message, tmp_path):
    width = channels * (2 if tag == 1 else 4)
    size = round(hours * 3600 * rate) * width
    fields = 16, tag, channels, rate, rate * width, width, 8 * width // channels
    with (tmp_path / "a.wav").open("wb") as file:
        file.write(b"RIFF" + struct.pack("<I", size + 36) + b"WAVEfmt ")
        file.write(struct.pack("<IHHIIHH", *fields) + b"data" + struct.pack("<I", size))
        file.truncate(size + 44)
    with pytest.raises(AudioError, match=message):
        next(iter(stream(tmp_path / "a.wav")))


def test_memory_does_not_grow_with_length(sounds):
    file = sounds.encode(np.zeros(600 * RATE), "flac", "flac")
    tracemalloc.start()
    length = sum(map(len, stream(file)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 600 * RATE
    assert peak < length * 4 / 8


@settings(max_examples=150)
@given(
    name=st.sampled_from(sorted(FORMATS)),
    edits=st.lists(st.tuples(st.integers(0, 120), st.integers(0, 255)), min_size=1, max_size=4),
    size=st.integers(1, 9000),
)
def test_mangled_files_are_read_or_refused(files, name, edits, size):
    content = bytearray(files[name][:size])
    content[4:8] = struct.pack("<I", max(size - 8, 0)) if name == "wav" else content[4:8]
    for position, value in edits:
        content[position % len(content)] = value
    try:
        outcome = read(bytes(content))
    except AudioError as refusal:
        outcome = str(refusal)
    assert "crashed" not in outcome if isinstance(outcome, str) else np.isfinite(outcome).all()


def test_other_peoples_files(shared):
    paths = [path for path in (shared / "formats").rglob("*") if path.suffix in AUDIO_SUFFIXES]
    assert len(paths) > 40
    for path in paths:
        if path.name == "video.mp4":
            with pytest.raises(AudioError, match="no audio track"):
                read(path)
        else:
            assert bool(decode(path)[1]) == ("early-eof" in path.name), path
    for pattern in ("praatio/bobby_*.wav", "cpython/pluck-pcm[123]*"):
        first, *others = map(read, sorted((shared / "formats").glob(pattern)))
        assert all(error(other, first) < 0.05 for other in others)
