from phylosweep.cli.fit import fit
from phylosweep.cli.select import select
from phylosweep.cli.simulate import simulate

__all__ = ["fit", "select", "simulate"]
