"""Commands that write the files which a campaign starts from."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from grainbench.core.errors import InputError
from grainbench.core.paths import ROOT

app = typer.Typer()
TEMPLATES = ROOT / "config" / "init"


@app.command()
def init(folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path()) -> None:
    """Write a commented config and an example table of boundaries, which run as they stand."""
    names = ("config.yaml", "boundaries.csv")
    _write_new({folder / name: (TEMPLATES / name).read_bytes() for name in names})
    print(f"Wrote {folder / names[0]} and {folder / names[1]}")
    print(f"Next: grainbench run --config {folder / names[0]}")


@app.command()
def boundaries(
    element: Annotated[str | None, typer.Option(help="Only this element; needed with --axis.")] = None,
    family: Annotated[str | None, typer.Option(help="fcc, bcc, hcp or dhcp.")] = None,
    axis: Annotated[
        str | None, typer.Option(help="Enumerate the twists and symmetric tilts about this axis.")
    ] = None,
    max_sigma: Annotated[
        int | None, typer.Option(help="The highest Σ.", show_default="25 with --axis")
    ] = None,
    reference: Annotated[Path | None, typer.Option(help="A folder from fetch-reference.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new CSV file.", show_default="the terminal")
    ] = None,
) -> None:
    """List the built-in boundaries, or those about an axis, as a table for `boundaries:`."""
    from grainbench.reference.datasets import listing
    from grainbench.reference.datasets.gbdb import open_reference

    if output and output.suffix.lower() in (".xlsx", ".xls"):
        raise InputError(f"the table is written as CSV, which Excel opens; name it {output.stem}.csv")
    known = open_reference(reference)
    if axis is None:
        found = listing.matching(known, element, family, max_sigma)
    else:
        parent = listing.parent_to_enumerate(known, element, family)
        found = listing.symmetric_boundaries(
            parent, axis, listing.USUAL_MAX_SIGMA if max_sigma is None else max_sigma
        )
    if output:
        _write_new({output: listing.as_csv(found)})
        print(f"Wrote {len(found)} boundaries to {output}")
    else:
        sys.stdout.write(listing.as_csv(found).decode())


def _write_new(files: dict[Path, bytes]) -> None:
    for path in files:
        if path.exists() or path.is_symlink():
            raise InputError(f"{path} already exists, so nothing was written; move it, or write elsewhere")
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
