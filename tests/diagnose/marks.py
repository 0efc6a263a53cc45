"""The lines of a test program that a report must name end in a comment that marks them."""

from pathlib import Path

HERE = Path(__file__).resolve().parent


def marked(source: str, mark: str) -> set[str]:
    """Such as {"faults.cu:41"}."""
    lines = (HERE / source).read_text().splitlines()
    return {f"{source}:{number}" for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}")}


def without_folder(where: str) -> str:
    return where.rpartition("/")[2]
