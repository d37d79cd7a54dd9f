"""`new`: a study file to edit."""

import os
from pathlib import Path

from phylosweep.study.presets import preset_path
from phylosweep_core.errors import PhylosweepError


def new(preset: str = "simulated", path: str | os.PathLike[str] | None = None) -> Path:
    """Write a preset to `path`, by default `PRESET.toml`. An existing file is never replaced."""
    content, target = preset_path(preset).read_bytes(), Path(path or f"{preset}.toml")
    try:
        with target.open("xb") as file:
            file.write(content)
    except OSError as error:
        raise PhylosweepError(f"{target}: {error.strerror}. Choose another path.") from None
    return target
