"""`python -m phylosweep`."""

from phylosweep.cli import main

if __name__ == "__main__":
    main()
