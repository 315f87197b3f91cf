"""Build a small untrained model of one family, load it through its adapter, and check its derivatives.

This is what `tested: constructed` in the registry stands for. It downloads nothing. With the
interpreter of the family's environment:

    PYTHONPATH=src python benchmarks/construct_families.py orb

For `chgnet` and `sevennet` it checks the weights that their wheels carry, and for `lammps` its MEAM
copper. For `ace` it checks the published copper of Debian's lammps-data, and `allegro` runs in the
`nequip` environment.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from ase import Atoms
from ase.build import bulk
from ase.calculators.fd import calculate_numerical_forces, calculate_numerical_stress

from grainbench.core.potential import ModelSpec
from grainbench.runtime.model import load_model


def sample(seed: int = 0) -> Atoms:
    """A thin, oblique and rattled cell, in which no component vanishes by symmetry."""
    atoms = bulk("Cu", a=3.7).repeat((1, 1, 3))
    strain = np.random.default_rng(seed).normal(0, 0.03, (3, 3))
    atoms.set_cell(atoms.cell @ (np.eye(3) + strain), scale_atoms=True)
    atoms.rattle(0.12, seed=seed)
    return atoms


def chgnet(folder: Path) -> Iterator[ModelSpec]:
    for checkpoint in ("0.2.0", "0.3.0", "r2scan"):
        yield ModelSpec("chgnet", checkpoint)


def sevennet(folder: Path) -> Iterator[ModelSpec]:
    yield ModelSpec("sevennet", "7net-0")
    yield ModelSpec("sevennet", "7net-l3i5")
    yield ModelSpec("sevennet", "7net-mf-0", head="PBE")
    yield ModelSpec("sevennet", "7net-mf-0", head="R2SCAN")


def lammps(folder: Path) -> Iterator[ModelSpec]:
    import lammps as package

    potentials = Path(package.__file__).parent / "share" / "lammps" / "potentials"
    kwargs = {"pair_style": "meam", "pair_coeff": "* * library.meam Cu Cu.meam Cu"}
    yield ModelSpec("lammps", kwargs=kwargs, elements=["Cu"], directory=str(potentials))


def mace(folder: Path) -> Iterator[ModelSpec]:
    import torch
    from mace import modules

    # isort: split
    from e3nn import o3  # after mace, without which this version cannot load its constants

    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    block = modules.interaction_classes["RealAgnosticResidualInteractionBlock"]
    network = modules.ScaleShiftMACE(
        r_max=4.5,
        num_bessel=6,
        num_polynomial_cutoff=5,
        max_ell=2,
        interaction_cls=block,
        interaction_cls_first=block,
        num_interactions=2,
        num_elements=1,
        hidden_irreps=o3.Irreps("8x0e + 8x1o"),
        MLP_irreps=o3.Irreps("8x0e"),
        atomic_energies=np.zeros(1),
        avg_num_neighbors=12,
        atomic_numbers=[29],
        correlation=2,
        gate=torch.nn.functional.silu,
        atomic_inter_scale=1.0,
        atomic_inter_shift=0.0,
    )
    torch.save(network, folder / "small.model")
    yield ModelSpec("mace", path=str(folder / "small.model"), head="Default", dtype="float64")


def orb(folder: Path) -> Iterator[ModelSpec]:
    import torch
    from orb_models.forcefield.pretrained import orb_v3_conservative_architecture

    torch.manual_seed(0)
    torch.save(orb_v3_conservative_architecture(device="cpu").state_dict(), folder / "random.ckpt")
    kwargs = {"base": "orb-v3-conservative-inf-omat"}
    for dtype in ("float32", "float64"):
        yield ModelSpec("orb", path=str(folder / "random.ckpt"), dtype=dtype, kwargs=kwargs)


def mattersim(folder: Path) -> Iterator[ModelSpec]:
    import torch
    from mattersim.forcefield.m3gnet.m3gnet import M3Gnet

    torch.manual_seed(0)
    network = M3Gnet(num_blocks=2, units=16, device="cpu")
    saved = {"model_name": "m3gnet", "model_args": network.get_model_args(), "model": network.state_dict()}
    torch.save(saved, folder / "small.pth")
    for dtype in ("float32", "float64"):
        yield ModelSpec("mattersim", path=str(folder / "small.pth"), dtype=dtype)


def grace(folder: Path) -> Iterator[ModelSpec]:
    from tensorpotential import TPModel
    from tensorpotential.potentials import get_preset

    # isort: split
    import tensorflow as tf  # after tensorpotential, which has to choose the Keras version first

    tf.random.set_seed(0)
    layers = get_preset("LINEAR")(element_map={"Cu": 0}, rcut=4.5, lmax=2, max_order=2, n_rad_max=4)
    network = TPModel(layers.get_instructions())
    network.build(tf.float64)
    network.save_model(str(folder / "small"))
    yield ModelSpec("grace", path=str(folder / "small"))


def fairchem(folder: Path) -> Iterator[ModelSpec]:
    import hydra
    import torch
    from fairchem.core.units.mlip_unit.api.inference import MLIPInferenceCheckpoint
    from omegaconf import OmegaConf

    torch.manual_seed(0)
    heads = ["omat", "oc20"]
    models = "fairchem.core.models"
    config = {
        "_target_": f"{models}.base.HydraModel",
        "model_id": "UMA-S-1.2",
        "pass_through_head_outputs": True,
        "backbone": {
            "model": f"{models}.uma.escn_moe.eSCNMDMoeBackbone",
            "num_experts": 2,
            "use_composition_embedding": True,
            "dataset_mapping": {head: head for head in heads},
            "sphere_channels": 16,
            "hidden_channels": 16,
            "edge_channels": 16,
            "num_distance_basis": 16,
            "otf_graph": True,
            "direct_forces": False,
            "regress_stress": True,
        },
        "heads": {
            "efs": {
                "module": f"{models}.uma.escn_moe.DatasetSpecificSingleHeadWrapper",
                "head_cls": f"{models}.uma.escn_md.MLP_EFS_Head",
                "head_kwargs": {"wrap_property": False},
                "dataset_names": heads,
            }
        },
    }
    outputs = [("energy", "system", 1), ("forces", "atom", 3), ("stress", "system", 9)]
    tasks = [
        {
            "_target_": "fairchem.core.units.mlip_unit.mlip_unit.Task",
            "name": f"{head}_{output}",
            "level": level,
            "property": output,
            "out_spec": {"dim": [size], "dtype": "float32"},
            "normalizer": {"_target_": "fairchem.core.modules.normalization.normalizer.Normalizer"},
            "datasets": [head],
        }
        for head in heads
        for output, level, size in outputs
    ]
    network = hydra.utils.instantiate(config)
    averaged = torch.optim.swa_utils.AveragedModel(network).state_dict()
    saved = MLIPInferenceCheckpoint(config, network.state_dict(), averaged, OmegaConf.create(tasks))
    torch.save(saved, folder / "small.pt")
    for dtype in ("float32", "float64"):
        yield ModelSpec("fairchem", path=str(folder / "small.pt"), head="omat", dtype=dtype)


def nequip(folder: Path) -> Iterator[ModelSpec]:
    return _trained_by_nequip(folder, {"_target_": "nequip.model.NequIPGNNModel", "num_features": 8})


def allegro(folder: Path) -> Iterator[ModelSpec]:
    network = {
        "_target_": "allegro.model.AllegroModel",
        "l_max": 1,
        "num_scalar_features": 8,
        "num_tensor_features": 4,
        "radial_chemical_embed": {"_target_": "allegro.nn.TwoBodyBesselScalarEmbed"},
    }
    return _trained_by_nequip(folder, network)


def _trained_by_nequip(folder: Path, network: dict[str, object]) -> Iterator[ModelSpec]:
    """NequIP packages only what its trainer wrote, so train for one step."""
    from ase.calculators.emt import EMT
    from ase.io import write

    frames = [sample(seed) for seed in range(4)]
    for atoms in frames:
        atoms.calc = EMT()
        atoms.get_forces()
    write(folder / "data.extxyz", frames)
    loader = {"_target_": "torch.utils.data.DataLoader", "batch_size": 2}
    transforms = "nequip.data.transforms"
    config = {
        "run": ["train"],
        "data": {
            "_target_": "nequip.data.datamodule.ASEDataModule",
            "seed": 0,
            "split_dataset": {"file_path": str(folder / "data.extxyz"), "train": 2, "val": 2},
            "transforms": [
                {"_target_": f"{transforms}.ChemicalSpeciesToAtomTypeMapper", "model_type_names": ["Cu"]},
                {"_target_": f"{transforms}.NeighborListTransform", "r_max": 4.5},
            ],
            "train_dataloader": loader,
            "val_dataloader": loader,
        },
        "trainer": {
            "_target_": "lightning.Trainer",
            "accelerator": "cpu",
            "max_epochs": 1,
            "logger": False,
            "default_root_dir": str(folder),
        },
        "training_module": {
            "_target_": "nequip.train.NequIPLightningModule",
            "loss": {"_target_": "nequip.train.EnergyForceLoss"},
            "val_metrics": {"_target_": "nequip.train.EnergyForceMetrics"},
            "optimizer": {"_target_": "torch.optim.Adam"},
            "model": {
                **network,
                "seed": 0,
                "model_dtype": "float64",
                "type_names": ["Cu"],
                "r_max": 4.5,
                "num_layers": 2,
                "avg_num_neighbors": 12,
            },
        },
    }
    (folder / "small.yaml").write_text(json.dumps(config))
    tools = Path(sys.executable).parent
    subprocess.run([tools / "nequip-train", "-cp", folder, "-cn", "small.yaml"], cwd=folder, check=True)
    (checkpoint,) = folder.rglob("*.ckpt")
    yield ModelSpec("nequip", path=str(checkpoint))
    package = folder / "small.nequip.zip"
    subprocess.run([tools / "nequip-package", "build", checkpoint, package], cwd=folder, check=True)
    yield ModelSpec("nequip", path=str(package))


def deepmd(folder: Path) -> Iterator[ModelSpec]:
    import torch
    from deepmd.pt.model.model import get_model
    from deepmd.pt.train.wrapper import ModelWrapper

    def save(name: str, networks: dict[str, dict[str, object]]) -> str:
        built = {head: get_model(network) for head, network in networks.items()}
        wrapper = ModelWrapper(built, model_params=networks.get("Default") or {"model_dict": networks})
        # Some layers start at zero, which would leave no forces to check.
        for parameter in wrapper.parameters():
            parameter.data += 0.05 * torch.randn_like(parameter)
        torch.save({"model": wrapper.state_dict()}, folder / name)
        return str(folder / name)

    torch.manual_seed(0)
    elements = {"type_map": ["Al", "Cu"]}
    cutoffs = {"e_rcut": 4.5, "e_rcut_smth": 4.0, "e_sel": 80, "a_rcut": 3.5, "a_rcut_smth": 3.0, "a_sel": 30}
    repflow = {"n_dim": 8, "e_dim": 8, "a_dim": 8, "nlayers": 2, "smooth_edge_update": True, **cutoffs}
    dpa3 = elements | {"descriptor": {"type": "dpa3", "repflow": repflow}, "fitting_net": {"neuron": [8]}}
    branched = save("dpa3.pt", {"one": dpa3, "two": dpa3})
    for head in ("one", "two"):
        yield ModelSpec("deepmd", path=branched, head=head)
    frozen = folder / "dpa3-two.pth"
    freeze = [Path(sys.executable).parent / "dp", "--pt", "freeze"]
    subprocess.run([*freeze, "-c", branched, "--head", "two", "-o", frozen], cwd=folder, check=True)
    yield ModelSpec("deepmd", path=str(frozen))
    dpa4 = elements | {"type": "dpa4", "descriptor": {"rcut": 4.5, "sel": 80, "channels": 8, "n_blocks": 2}}
    yield ModelSpec("deepmd", path=save("dpa4.pt", {"Default": dpa4}))


def pet(folder: Path) -> Iterator[ModelSpec]:
    import torch
    from metatrain.pet import PET
    from metatrain.utils.architectures import get_default_hypers
    from metatrain.utils.data import DatasetInfo
    from metatrain.utils.data.target_info import get_energy_target_info

    torch.manual_seed(0)
    sizes = {"d_pet": 16, "d_head": 16, "d_node": 16, "d_feedforward": 16, "num_heads": 2}
    energy = {"quantity": "energy", "unit": "eV"}
    for name, targets in (("plain", ["energy"]), ("tuned", ["energy", "energy/mine"])):
        outputs = {target: get_energy_target_info(target, energy) for target in targets}
        network = PET(get_default_hypers("pet")["model"] | sizes, DatasetInfo("angstrom", [13, 29], outputs))
        torch.save(network.get_checkpoint(), folder / f"{name}.ckpt")
    for dtype in ("float32", "float64"):
        yield ModelSpec("pet", path=str(folder / "plain.ckpt"), dtype=dtype)
    for head in ("default", "mine"):
        yield ModelSpec("pet", path=str(folder / "tuned.ckpt"), head=head, dtype="float64")


def ace(folder: Path) -> Iterator[ModelSpec]:
    yield ModelSpec("ace", path="/usr/share/lammps/potentials/Cu-PBE-core-rep.ace")


def check(spec: ModelSpec) -> bool:
    atoms = sample()
    atoms.calc = load_model(spec).calculator
    energy, forces, stress = atoms.get_potential_energy(), atoms.get_forces(), atoms.get_stress()
    # The same crystal in another cell, with atoms far outside it, shows up a faulty neighbour list.
    twin = atoms.copy()
    twin.set_cell([[1, 0, 0], [2, 1, 0], [-1, 1, 1]] @ atoms.cell.array)
    twin.positions[0] += 3 * atoms.cell[2]
    # The steps are long enough for float32.
    pairs = {
        "forces": (forces, calculate_numerical_forces(atoms, 5e-3)),
        "stress": (stress, calculate_numerical_stress(atoms, 2e-3, force_consistent=False)),
        "other cell": (forces, atoms.calc.get_forces(twin)),
    }
    errors = {name: np.abs(a - b).max() / np.abs(b).max() for name, (a, b) in pairs.items()}
    passed = all(error < 0.01 for error in errors.values())
    if spec.head:
        with suppress(ValueError):
            load_model(replace(spec, head="no-such-head"))
            print("a wrong head was accepted")
            passed = False

    label = [spec.adapter, spec.checkpoint or Path(spec.path or "").name, spec.head, spec.dtype]
    relative = ", ".join(f"{name} {error:.0e}" for name, error in errors.items())
    print(f"{'ok' if passed else 'FAILED'}: {' '.join(filter(None, label))}: {energy:.5f} eV; {relative}")
    return passed


def main() -> int:
    published = (chgnet, sevennet, lammps, ace)
    untrained = (mace, orb, mattersim, grace, fairchem, nequip, allegro, deepmd, pet)
    families = {build.__name__: build for build in published + untrained}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("family", choices=families)
    build = families[parser.parse_args().family]
    with TemporaryDirectory() as folder:
        outcomes = [check(spec) for spec in build(Path(folder))]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
