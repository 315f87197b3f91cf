"""Commands for the reference set."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("import-reference")
def import_reference(
    source: Annotated[Path, typer.Argument(help="The maml 2023.9.9 wheel, or its gb_data.json.")],
    output: Annotated[Path, typer.Argument(help="The folder to write.")],
) -> None:
    """Make the shipped reference set again from its public source."""
    from grainbench.reference import importer

    print(f"Wrote {importer.import_reference(source, output)} boundaries to {output}")
