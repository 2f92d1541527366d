"""Prints figures as Markdown tables."""

import statistics
from collections.abc import Iterable, Sequence


def duration(seconds: float) -> str:
    """Three digits, in a unit that suits them."""
    unit, scale = ("s", 1.0) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def ratio(value: float) -> str:
    """About three digits."""
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"


def geometric_means(rows: Iterable[Sequence[float]]) -> list[float]:
    """Of each column."""
    return [statistics.geometric_mean(column) for column in zip(*rows, strict=True)]


def print_row(*cells: object) -> None:
    """One row of a table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    """Starts a table."""
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_cost_header() -> None:
    """Starts a table of `print_cost` rows."""
    print_header("Work", "With", "Without", "Times as long")


def print_cost(work: str, longer: float, shorter: float) -> None:
    """Prints how much longer one of our own tasks takes than another."""
    print_row(work, duration(longer), duration(shorter), ratio(longer / shorter))


def print_comparison_header() -> None:
    """Starts a table of `print_comparison` rows."""
    print_header("Work", "gridsolve", "Beside", "Its time", "Times as fast")


def print_comparison(work: str, ours: float, peer: str, theirs: float) -> None:
    """Prints two times and their ratio."""
    print_row(work, duration(ours), peer, duration(theirs), ratio(theirs / ours))
