"""Commands that bring work from elsewhere: finished DFT runs, and other people's results."""

from pathlib import Path
from typing import Annotated

import typer

from grainbench.core.errors import InputError

app = typer.Typer()


@app.command("import-dft")
def import_dft(
    folder: Annotated[Path, typer.Argument(help="Finished runs of VASP, pw.x or CASTEP, or extxyz files.")],
    out: Annotated[Path, typer.Option(help="A new or empty folder.")] = Path("imported"),
    fmax: Annotated[float, typer.Option(help="The largest force in a relaxed cell, in eV/Å.")] = 0.05,
    max_strain: Annotated[
        float, typer.Option(help="The largest strain of a boundary's plane against its bulk run, in %.")
    ] = 0.5,
    prefix: Annotated[
        str | None,
        typer.Option(help="Of DFT's keys in extxyz frames that have several energies, such as REF_."),
    ] = None,
) -> None:
    """Make finished DFT runs into a table of boundaries to score against, and frames to train on."""
    from grainbench.dft import importing
    from grainbench.dft.matching import Limits

    if not (fmax > 0 and max_strain > 0):
        raise InputError("--fmax and --max-strain must be above 0")
    print(*importing.import_dft(folder, out, Limits(fmax, max_strain / 100), prefix), sep="\n")


@app.command()
def merge(
    folders: Annotated[list[Path], typer.Argument(help="Results folders, each with its store/.")],
    out: Annotated[Path, typer.Option(help="The results folder to write: a new or empty one.")],
    common: Annotated[
        bool, typer.Option("--common", help="Keep only the tracks and boundaries that every folder has.")
    ] = False,
) -> None:
    """Join results folders into that of one joint run. Needs no model, and leaves the folders as they are."""
    from grainbench.campaign.results.folders import as_results_folder, writing_folder
    from grainbench.campaign.results.merge import merge_into_results, open_parts
    from grainbench.report.terminal import print_leaderboard
    from grainbench.report.write import write_report

    parts = open_parts(folders, out)
    with writing_folder(out) as draft, as_results_folder(draft):
        plan, notes = merge_into_results(parts, common)
        write_report(plan)
    with as_results_folder(out):
        print_leaderboard(shown_as=out)
    for note in notes:
        print(note)
