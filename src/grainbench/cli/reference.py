"""Commands for the reference set."""

import sys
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
    from grainbench.reference.datasets import importer

    print(f"Wrote {importer.import_reference(source, output)} boundaries to {output}")


@app.command("fetch-reference")
def fetch_reference(
    output: Annotated[Path, typer.Argument(help="A new folder, for the config's `reference`.")] = Path(
        "reference"
    ),
    endpoint: Annotated[
        str | None, typer.Option(help="The API's address.", show_default="the client's own")
    ] = None,
) -> None:
    """Complete the reference set from the Materials Project, with the key in MP_API_KEY."""
    from grainbench.reference.datasets import fetch

    added, total, skipped = fetch.fetch_reference(output, endpoint)
    for reason in skipped:
        print(f"Warning: skipped {reason}", file=sys.stderr)
    if total != fetch.WHOLE_SET:
        print(f"Warning: the published set has {fetch.WHOLE_SET} boundaries, not {total}", file=sys.stderr)
    print(f"Wrote {total} boundaries to {output}, {added} of them new. In a config: `reference: {output}`")
