"""Each feature that takes alignments, and how to run it through each interface."""

import json
from dataclasses import dataclass, field

from benchmarks.measuring import PHYLOSWEEP, measure, timed_call

_SELECT = {"select": {}}


@dataclass(frozen=True)
class Feature:
    command: str
    options: dict = field(default_factory=dict)
    earlier: dict | None = field(default_factory=dict)
    """The analyses that a study needs before it; None if it is no analysis."""

    @property
    def _keywords(self):
        return self.options | ({} if self.command == "check" else {"workers": 1})

    def as_command(self, data):
        words = [
            word
            for name, value in self._keywords.items()
            for word in ("--for" if name == "program" else "--" + name.replace("_", "-"), value)
        ]
        return measure(*PHYLOSWEEP, self.command, data, *words, statuses=(0, 1), folder=data.parent)

    def in_python(self, data):
        return timed_call(self.command, [str(data)], self._keywords, data.parent)

    def in_a_sweep(self, data):
        """A study of that one analysis, into a new store."""
        folder = data.parent
        lines = ['name = "timed"', f"data.files = {json.dumps(str(data))}"]
        for name, settings in (self.earlier | {self.command: self.options}).items():
            lines += [
                f"[analyses.{name}]",
                *(f"{k} = {json.dumps(v)}" for k, v in settings.items()),
            ]
        (study := folder / "study.toml").write_text("\n".join(lines))
        for each in folder.glob("timed.db*"):
            each.unlink()
        run = ["run", study, "--workers", 1, "--db", folder / "timed.db"]
        return measure(*PHYLOSWEEP, *run)


FEATURES = {
    "check": Feature("check", earlier=None),
    "select": Feature("select"),
    "models": Feature("models", {"program": "iqtree"}, earlier=None),
    "disagreement": Feature("disagreement", earlier=_SELECT),
    "adequacy": Feature("adequacy", {"model": "selected:bic"}, earlier=_SELECT),
    "fit": Feature("fit", {"model": "GTR+G4"}),
    "jackknife": Feature("support", {"method": "jackknife", "replicates": 100}),
    "ml-bootstrap": Feature("support", {"method": "ml-bootstrap", "replicates": 3}),
    "mcmc": Feature("support", {"method": "mcmc", "split_error": 0.05, "ess": 50}),
}
