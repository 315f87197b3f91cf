"""SevenNet's convolution from its own layers and weights, without a message for every edge.

SevenNet couples a neighbour's features to the edge's direction channel by channel, and then sums
over the edges. The coupling is the same for all channels, so coupling and sum are one small matrix
product for each atom. For that, each atom's edges fill one row of a table.
"""

from typing import Any

import torch
from e3nn.o3 import wigner_3j
from torch import Tensor


class Convolver:
    """Convolves one batch, whose edges are shared by all layers."""

    def __init__(self, edges: Tensor, radial: Tensor, harmonics: Tensor, n_atoms: int) -> None:
        centres, neighbours = edges
        counts = torch.bincount(centres, minlength=n_atoms)
        places = torch.arange(max(int(counts.max()), 1), device=edges.device)
        # Unused places in the table point at one extra edge, whose harmonics are zero.
        table = torch.full((n_atoms, len(places)), len(centres), device=edges.device)
        table[places < counts[:, None]] = torch.argsort(centres, stable=True)
        self._neighbours, self._radial, self._harmonics = (
            torch.cat([values, values.new_zeros(1, *values.shape[1:])])[table]
            for values in (neighbours, radial, harmonics)
        )
        self._couplings: dict[tuple[int, int, int], Tensor] = {}

    def convolve(self, layer: Any, features: Tensor) -> Tensor:
        product, n_atoms = layer.convolution, len(features)
        of_neighbours = [
            features[:, columns]
            .reshape(n_atoms, channels, irrep.dim)
            .transpose(1, 2)
            .contiguous()
            .index_select(0, self._neighbours.ravel())
            for (channels, irrep), columns in zip(
                product.irreps_in1, product.irreps_in1.slices(), strict=True
            )
        ]
        *hidden_layers, last = layer.weight_nn
        hidden = self._radial.flatten(0, 1)
        for hidden_layer in hidden_layers:
            hidden = hidden_layer(hidden)
        # The last layer is linear. Taken a path at a time, its output stays in the cache.
        matrix = last(torch.eye(hidden.shape[1], dtype=hidden.dtype, device=hidden.device))
        matrices = matrix.split([path.path_shape[0] for path in product.instructions], dim=1)
        sums = {}
        for path, of_path in zip(product.instructions, matrices, strict=True):
            weighted = of_neighbours[path.i_in1] * (hidden @ (of_path * path.path_weight))[:, None]
            coupling = self._coupling(product, path)
            summed = torch.bmm(coupling, weighted.reshape(n_atoms, -1, weighted.shape[2]))
            sums[path.i_out] = summed.transpose(1, 2).flatten(1)
        return torch.cat([sums[index] for index in sorted(sums)], dim=1) / layer.denominator

    def _coupling(self, product: Any, path: Any) -> Tensor:
        """A path's coupling, shaped atoms × output components × (places × input components)."""
        degrees = (
            product.irreps_in1[path.i_in1].ir.l,
            product.irreps_in2[path.i_in2].ir.l,
            product.irreps_out[path.i_out].ir.l,
        )
        if degrees not in self._couplings:
            harmonics = self._harmonics[:, :, product.irreps_in2.slices()[path.i_in2]]
            symbols = wigner_3j(*degrees, dtype=harmonics.dtype, device=harmonics.device)
            self._couplings[degrees] = torch.einsum("npj,ijk->nkpi", harmonics, symbols).flatten(2)
        return self._couplings[degrees]
