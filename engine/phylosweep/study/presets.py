"""The study files that ship with the package."""

from pathlib import Path

from phylosweep_core.errors import PhylosweepError, suggestion

_FOLDER = Path(__file__).parents[1] / "presets"


def preset_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def preset_path(name: str) -> Path:
    if name not in (names := preset_names()):
        raise PhylosweepError(f'There is no preset "{name}". {suggestion(name, names)}')
    return _FOLDER / f"{name}.toml"


def study_path(study: str | Path) -> Path:
    """A file if there is one, or else a preset."""
    path, names = Path(study), preset_names()
    if path.is_file() or path.suffix or len(path.parts) > 1:
        return path
    if path.name not in names:
        nearby = [*names, *(each.name for each in Path().glob("*.toml"))]
        raise PhylosweepError(
            f'"{study}" is neither a study file nor a preset. {suggestion(path.name, nearby)}'
        )
    return preset_path(path.name)
