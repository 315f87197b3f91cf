import numpy as np
import pytest
from ase import Atoms
from ase.neighborlist import neighbor_list
from scipy.spatial.transform import Rotation

from grainbench.geometry.bicrystal import Bicrystal
from grainbench.geometry.cells import height, plane_area, upright
from grainbench.geometry.cleave import opened, slab_indices
from grainbench.geometry.crystals import Crystal
from grainbench.geometry.merge import EndlessChainError, merge_close_atoms
from grainbench.reference.datasets.gbdb import dft_cell, reference_boundaries
from grainbench.stages.build import unmerged_cell
from grainbench.stages.cleave_cells import reference_precursor, stored_cell_is_unusable
from grainbench.stages.relax import dft_start_cell

BY_ID = {boundary.gb_id: boundary for boundary in reference_boundaries()}


def dft_crystal(boundary, scale=1.0):
    parent = boundary.parent
    return Crystal(parent.element, parent.prototype, parent.a * scale, parent.c and parent.c * scale)


def built(boundary, thickness=15):
    crystal = dft_crystal(boundary)
    return Bicrystal(unmerged_cell(boundary, crystal, thickness), 0.7 * crystal.bond_length)


def labelled(positions, cell):
    atoms = Atoms(["Cu"] * len(positions), positions, cell=cell, pbc=True)
    atoms.new_array("grain", np.ones(len(atoms), dtype=int))
    return atoms


def test_all_316_build_with_the_reference_area_thick_grains_and_no_close_pair():
    assert len(BY_ID) == 316
    for boundary in BY_ID.values():
        bicrystal = built(boundary)
        atoms = bicrystal.shifted(break_chains=False)
        area = atoms.cell.area(2)
        assert area == pytest.approx(dft_cell(boundary, "initial").cell.area(2), rel=0.01), boundary.gb_id
        assert atoms.get_volume() / area / 2 >= 15, boundary.gb_id
        assert bicrystal.build_variant == "standard"
        assert len(neighbor_list("d", atoms, bicrystal.merge_distance)) == 0, boundary.gb_id
        density = bicrystal.atoms.get_volume() / len(bicrystal.atoms)
        assert density == pytest.approx(dft_crystal(boundary).volume_per_atom), boundary.gb_id


@pytest.mark.parametrize("element", ["Be", "Zr", "La"])
def test_a_thickened_basal_twist_is_the_parent_crystal_inside_its_grains(element):
    boundary = next(b for b in BY_ID.values() if b.element == element)
    atoms = built(boundary, thickness=32).atoms
    assert height(atoms) >= 64

    def shells(cell, atom):
        first, distances = neighbor_list("id", cell, 7.0)
        return np.sort(distances[first == atom])

    parent = dft_crystal(boundary).atoms()
    sites = [shells(parent, atom) for atom in range(len(parent))]
    first, distances = neighbor_list("id", atoms, 7.0)
    depth = np.abs(atoms.positions[:, 2] % (height(atoms) / 2) - height(atoms) / 4)
    for atom in np.flatnonzero(depth < height(atoms) / 4 - 7.1):
        own = np.sort(distances[first == atom])
        assert any(len(own) == len(site) and np.allclose(own, site, atol=1e-3) for site in sites)


def test_thin_grains_are_marked_by_their_thickness_not_by_the_setting():
    assert built(BY_ID["Cu_fcc_S7_twist_111_111"], 6).build_variant == "small_cell_underconverged"
    assert built(BY_ID["Cu_fcc_S3_twist_111_111"], 13).build_variant == "standard"  # 18.8 Å


def test_a_hexagonal_cell_is_scanned_over_its_rectangle():
    bicrystal = built(BY_ID["Cu_fcc_S7_twist_111_111"])
    a, b = bicrystal.scan_vectors
    assert a @ b == pytest.approx(0, abs=1e-6)
    assert np.linalg.norm(np.cross(a, b)) == pytest.approx(2 * plane_area(bicrystal.atoms))


def test_a_cluster_across_the_cell_edge_merges_to_its_centroid():
    merged = merge_close_atoms(labelled([[9.7, 0, 0], [0.3, 0, 0], [0.9, 0, 0], [5, 5, 5]], [10] * 3), 0.7)
    assert merged.get_positions(wrap=True) == pytest.approx(np.array([[0.3, 0, 0], [5, 5, 5]]))


def test_merging_repeats_when_a_centroid_lands_near_another_atom():
    merged = merge_close_atoms(labelled([[4.55, 5, 5], [5.45, 5, 5], [5, 5.95, 5]], [10] * 3), 1.0)
    assert merged.positions == pytest.approx(np.array([[5, 5.475, 5]]))


def test_an_endless_chain_is_refused_or_loses_its_closest_pair_first():
    chain = labelled([[0, 0, 0], [0.8, 0, 0], [1.75, 0, 0]], [2.7, 9, 9])
    with pytest.raises(EndlessChainError):
        merge_close_atoms(chain, 1.0)
    assert merge_close_atoms(chain, 1.0, break_chains=True).positions[:, 0] == pytest.approx([0.4, 1.75])


@pytest.mark.parametrize("seed", range(20))
def test_merging_leaves_no_close_pair_whatever_the_atom_order(seed):
    random = np.random.default_rng(seed)
    cell = np.array([[7, 0, 0], [random.uniform(-20, 20), 6, 0], [*random.uniform(-30, 30, 2), 8]])
    atoms = labelled(random.random((30, 3)) @ cell, cell)
    merged, reordered = (merge_close_atoms(one, 1.2) for one in (atoms, atoms[random.permutation(30)]))
    assert len(merged) < 30
    assert len(neighbor_list("d", merged, 1.2 - 1e-6)) == 0
    assert np.sort(neighbor_list("d", merged, 3)) == pytest.approx(np.sort(neighbor_list("d", reordered, 3)))


@pytest.mark.parametrize("seed", range(20))
def test_upright_changes_neither_distances_nor_fractional_heights(seed):
    random = np.random.default_rng(seed)
    cell = np.array(
        [[4, 0, 0], [random.uniform(-9, 9), 5, 0], [*random.uniform(-20, 20, 2), 9 * (-1) ** seed]]
    )
    cell = Rotation.random(random_state=seed).apply(cell)
    atoms = labelled(random.random((8, 3)) @ cell, cell)
    turned = upright(atoms)
    assert np.triu(turned.cell, 1) == pytest.approx(0)
    assert turned.cell[2, 2] == pytest.approx(9)
    assert np.linalg.det(turned.cell) == pytest.approx(180)
    assert turned.positions[:, 2] / 9 == pytest.approx(atoms.get_scaled_positions()[:, 2])
    assert np.sort(neighbor_list("d", turned, 3.9)) == pytest.approx(np.sort(neighbor_list("d", atoms, 3.9)))


def test_each_of_the_300_pairs_cleaves_into_two_equal_slabs():
    paired = [boundary for boundary in BY_ID.values() if not stored_cell_is_unusable(boundary)]
    assert len(paired) == 300
    for boundary in paired:
        atoms, planes = reference_precursor(boundary, dft_crystal(boundary, 0.98))
        cleaved = opened(atoms, planes)
        heights = np.sort(cleaved.positions[:, 2] % height(cleaved))
        gaps = np.flatnonzero(np.diff(heights, append=heights[0] + height(cleaved)) > 15)
        assert len(gaps) == 2, boundary.gb_id
        assert gaps[1] - gaps[0] == len(atoms) / 2, boundary.gb_id


def test_sides_come_from_the_initial_frame_and_an_atom_on_a_plane_is_above_it():
    initial = labelled([[0, 0, 0], [0, 0, 4], [0, 0, 5], [0, 0, 9]], [3, 3, 10])
    assert np.diff(slab_indices(initial, [0, 0.5])).tolist() == [0, 1, 0]
    relaxed = initial.copy()
    relaxed.positions[:, 2] = [-0.2, 4, 4.8, 9]
    assert np.diff(opened(relaxed, [0, 0.5], initial).positions[:, 2]) == pytest.approx([4.2, 15.8, 4.2])


def test_dft_cells_map_into_the_ideal_plane_without_shear():
    for boundary in BY_ID.values():
        if boundary.has_relaxed_cell:
            crystal = dft_crystal(boundary, 1.02)
            ideal, relaxed = unmerged_cell(boundary, crystal, 15), dft_cell(boundary, "relaxed")
            start = dft_start_cell(boundary, crystal, ideal)
            assert plane_area(start) == pytest.approx(plane_area(ideal)), boundary.gb_id
            shortest = [np.linalg.norm(upright(cell).cell[:2], axis=1) for cell in (start, ideal)]
            assert shortest[0] == pytest.approx(shortest[1]), boundary.gb_id
            assert height(start) == pytest.approx(1.02 * height(relaxed)), boundary.gb_id
            # The map undoes DFT's own in-plane relaxation. Pairing the wrong vectors would add to that.
            mapped = np.linalg.cond(np.linalg.solve(upright(relaxed).cell, start.cell)[:2, :2])
            metrics = [cell.cell[:2] @ cell.cell[:2].T for cell in (relaxed, dft_cell(boundary, "initial"))]
            stretches = np.sqrt(np.linalg.eigvals(np.linalg.solve(*metrics)).real)
            assert mapped == pytest.approx(stretches.max() / stretches.min(), abs=2e-3), boundary.gb_id
