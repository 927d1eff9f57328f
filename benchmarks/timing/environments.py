"""An environment of its own for each peer, made on first use."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).parents[1]
REQUIREMENTS = {
    "opensmile": ["opensmile==2.6.0"],
    "transformers": ["transformers==5.27.*", "torch", "soundfile"],
    "nkululeko": ["nkululeko==1.14.1", "torch"],
}


def find_python(peer: str) -> Path:
    folder = BENCHMARKS / ".peers" / peer
    python, finished = folder / "bin" / "python", folder / ".installed"
    if not finished.exists():
        print(f"Installing {peer}", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        if "torch" in REQUIREMENTS[peer]:
            script = BENCHMARKS.parent / "scripts" / "install-torch.sh"
            subprocess.run(["sh", script, python], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *REQUIREMENTS[peer]], check=True)
        finished.touch()
    return python
