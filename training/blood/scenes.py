"""Training pictures in which nothing but the cell itself tells its label.

Every blast is Munich's, so cells are moved onto other laboratories' red cells and stains.
"""

from itertools import permutations

import cv2
import numpy as np
from numpy.random import Generator

from smearscan.pipelines.blood.glass import glass_of_patch
from smearscan.pipelines.blood.view import stain_density
from smearscan.pipelines.field import Floats
from training.blood import cell_shape
from training.blood.camera import random_imaging
from training.blood.cell_texture import graft, repaint, vary_texture
from training.blood.cells import CYTOPLASM, DEPOSIT, GLASS, NUCLEUS, SIMULATED, TILE_PX, CellTiles
from training.blood.debris import with_deposit
from training.blood.inputs import LABELS, VIEW, VIEW_PX
from training.sampling import log_uniform

CLASSES = (*LABELS, DEPOSIT)
SHARES = dict.fromkeys(CLASSES, 0.7) | {
    "lymphocyte": 2.4,
    "monocyte": 1.7,
    "blast": 1.7,
    "immature_granulocyte": 1.0,
    "neutrophil": 0.9,
    "erythroblast": 0.55,
    "reactive_lymphocyte": 0.15,
    "smudge": 0.2,
    "platelet": 0.15,
}
PLAIN_SHARE, MOVED_SHARE = 0.12, 0.6
GRAFTED_SHARES = {"lymphocyte": 0.8, "blast": 0.3}
"""Large lymphocytes get a real cytoplasm. Some blasts do too, so that a graft tells nothing."""
HOSTS = {"lymphocyte": "monocyte", "blast": "blast"}


class Augmenter:
    def __init__(self, cells: CellTiles, rows: np.ndarray, random: Generator) -> None:
        self.tiles, self.random = cells.tiles, random
        table = cells.table.loc[rows]
        self.simulated = table.label[(table.laboratory == SIMULATED) & (table.label != DEPOSIT)]
        self.laboratories = cells.table.laboratory.to_numpy()
        # The square root gives a laboratory's scarce examples of a label more than their share.
        weight = table.groupby(["laboratory", "label"]).label.transform("size") ** -0.5
        weight *= np.where(table.laboratory == SIMULATED, 0.35, 1)
        self._any = {label: weight[part.index] for label, part in table.groupby("label")}
        real = table[table.masked & (table.laboratory != SIMULATED)]
        weight = real.groupby(["laboratory", "label"]).label.transform("size") ** -0.6
        self._masked = {label: weight[part.index] for label, part in real.groupby("label")}
        self._shapes = {row: cell_shape.measure_shape(self.tiles[row]) for row in real.index}
        self._backdrops = [part.index.to_numpy() for _, part in real.groupby("laboratory")]
        self._restains = _restains(cells, real.index.to_numpy())
        shares = np.array([SHARES[label] * (label in self._any) for label in CLASSES])
        self._shares = shares / shares.sum()

    def batch(self, size: int) -> tuple[Floats, np.ndarray]:
        labels = self.random.choice(len(CLASSES), size, p=self._shares)
        return np.stack([self.view(CLASSES[label]) for label in labels]), labels

    def view(self, label: str) -> Floats:
        chance, zoom = self.random.random(), np.exp(self.random.triangular(-0.32, 0, 0.35)).item()
        if label == DEPOSIT and self.random.random() < 0.55:
            ground = self._red_cells(zoom)
            return random_imaging(with_deposit(ground, self.random), self.random)
        if chance < PLAIN_SHARE:
            return self.plain(self._pick(self._any, label), zoom**0.5)
        if chance < PLAIN_SHARE + MOVED_SHARE and label in self._masked:
            return random_imaging(self._composed(label, zoom), self.random)
        row = self._pick(self._any, label)
        picture = vary_texture(
            self._turned(self.tiles[row], zoom, 3), self.laboratories[row], self.random
        )
        return random_imaging(self._restained(picture, row), self.random)

    def plain(self, row: int, zoom: float = 1) -> Floats:
        picture = self._turned(self.tiles[row], zoom, 2)
        return stain_density(picture / glass_of_patch(picture), VIEW)

    def _pick(self, weights: dict, label: str) -> int:
        weight = weights[label].to_numpy()
        return int(self.random.choice(weights[label].index.to_numpy(), p=weight / weight.sum()))

    def _turned(self, tile: np.ndarray, zoom: float, jitter_px: float) -> Floats:
        mirrored = np.ascontiguousarray(tile[:: self.random.choice([-1, 1]), :, :3])
        shift = self.random.normal(0, jitter_px, 2)
        return place(mirrored, self.random.uniform(0, 360), zoom, shift)

    def _restained(self, picture: Floats, row: int) -> Floats:
        others = self._restains.get(self.laboratories[row])
        if not others or self.random.random() < 0.4:
            return picture
        change = others[self.random.integers(len(others))] - np.eye(3)
        matrix = np.eye(3) + change * self.random.uniform(0.5, 1.2)
        return np.maximum(cv2.exp(-cv2.transform(_density(picture), matrix)) - 0.05, 0) / 0.95

    def _composed(self, label: str, zoom: float) -> Floats:
        random = self.random
        cell, cover, radius_um = self._cell(label, zoom, random.normal(0, 0.4, 2))
        # Reshaped cells also stay among their own red cells, or pasting would give them away.
        scene = cell if random.random() < 0.4 and label != "smudge" else self._red_cells(zoom)
        if scene is not cell and random.random() < 0.4:
            scene = np.minimum(scene, self._red_cells(zoom))
        scene = np.maximum(scene, 0.02) ** log_uniform(random, 0.7, 1.9)
        for _ in range(random.integers(1, 4) if random.random() < 0.2 else 0):
            other = label if random.random() < 0.4 else str(random.choice(list(self._masked)))
            turn, distance = random.uniform(0, 2 * np.pi), radius_um + random.uniform(4, 7) * zoom
            at_um = distance * np.array([np.cos(turn), np.sin(turn)])
            neighbour, its_cover, _ = self._cell(other, zoom, at_um)
            scene = cv2.blendLinear(neighbour, scene, its_cover, 1 - its_cover)
        return cv2.blendLinear(cell, scene, cover, 1 - cover)

    def _red_cells(self, zoom: float) -> Floats:
        rows = self._backdrops[self.random.integers(len(self._backdrops))]
        row = self.random.choice(rows)
        tile = self.tiles[row].copy()
        tile[cv2.dilate(tile[..., 3], np.ones((5, 5), np.uint8)) > 0] = GLASS
        return self._restained(self._turned(tile, zoom, 14), row)

    def _cell(self, label: str, zoom: float, at_um: np.ndarray) -> tuple[Floats, Floats, float]:
        random = self.random
        crushed = label == "smudge" and random.random() < 0.7
        donor = str(random.choice(["lymphocyte", "monocyte"])) if crushed else label
        row = self._pick(self._masked, donor)
        old = self._shapes[row]
        new = cell_shape.crush(old, random) if crushed else cell_shape.vary(old, label, random)
        pose = int(random.integers(2**32))
        cell, cover, nucleus = self._drawn(row, new, zoom, at_um, pose)
        stretched = new.rim_um.mean() > 1.5 * old.rim_um.mean()
        if random.random() < GRAFTED_SHARES.get(label, 0) and (stretched or label == "blast"):
            # Stretching streaks the host's cytoplasm too, and streaks must not mean a lymphocyte.
            row, even = self._host(label), random.random() < (0.75 if stretched else 0.4)
            inside = cell_shape.RadialShape(new.origin_px, new.nucleus_um - 0.5, new.rim_um + 0.5)
            host, cover, host_nucleus = self._drawn(row, inside, zoom, at_um, pose)
            cell = repaint(
                graft(cell, nucleus, host, host_nucleus), cover, nucleus, label, even, random
            )
        elif stretched or random.random() < 0.4:
            cell = repaint(cell, cover, nucleus, label, stretched or random.random() < 0.4, random)
        if crushed:
            cell = cv2.GaussianBlur(cell, (0, 0), random.uniform(0.6, 2))
            cell = (cell + 0.02) ** random.uniform(0.45, 0.8)
        return self._restained(cell, row), cover, float(new.radii_um.mean()) * zoom

    def _drawn(
        self, row: int, shape: cell_shape.RadialShape, zoom: float, at_um: np.ndarray, pose: int
    ) -> tuple[Floats, Floats, Floats]:
        turn = np.random.default_rng(pose)
        cell, *masks = cell_shape.draw(self.tiles[row], self._shapes[row], shape, zoom, at_um, turn)
        return vary_texture(cell, self.laboratories[row], self.random), *masks

    def _host(self, label: str) -> int:
        """A cell with cytoplasm to spare."""
        while True:
            row = self._pick(self._masked, str(self.random.choice(["blast", HOSTS[label]])))
            if self._shapes[row].rim_um.mean() > 1.1:
                return row


def place(colours: np.ndarray, degrees: float = 0, zoom: float = 1, shift_px: object = 0) -> Floats:
    """The transmittance of a tile at the network's scale."""
    scale = zoom * cell_shape.TILE_STEP_UM / cell_shape.VIEW_STEP_UM
    matrix = cv2.getRotationMatrix2D(((TILE_PX - 1) / 2,) * 2, degrees, scale)
    matrix[:, 2] += np.asarray(shift_px) - (TILE_PX - VIEW_PX) / 2
    view = cv2.warpAffine(colours, matrix, (VIEW_PX, VIEW_PX), borderValue=(GLASS,) * 3)
    return view.astype(np.float32) / GLASS


def _density(transmitted: Floats) -> Floats:
    return -cv2.log(transmitted * 0.95 + 0.05)


def _restains(cells: CellTiles, rows: np.ndarray) -> dict[str, list[np.ndarray]]:
    """For each laboratory, the maps of its densities onto those of the others."""
    palettes: dict[str, dict[str, np.ndarray]] = {}
    for (laboratory, label), part in cells.table.loc[rows].groupby(["laboratory", "label"]):
        tiles = cells.tiles[part.index, ::4, ::4]
        density = _density(tiles[..., :3].reshape(-1, 1, 3).astype(np.float32) / GLASS)[:, 0]
        parts = tiles[..., 3].ravel()
        regions = parts == NUCLEUS, parts == CYTOPLASM, (parts == 0) & (density[:, 1] > 0.12)
        colours = np.array([np.median(density[region], axis=0) for region in regions])
        palettes.setdefault(laboratory, {})[label] = colours
    maps: dict[str, list[np.ndarray]] = {}
    for ours, theirs in permutations(palettes, 2):
        shared = sorted(palettes[ours].keys() & palettes[theirs].keys())
        source, target = (np.vstack([palettes[one][k] for k in shared]) for one in (ours, theirs))
        ridge = 0.05 * np.eye(3)
        matrix = np.linalg.solve(source.T @ source + ridge, source.T @ target + ridge).T
        maps.setdefault(ours, []).append(matrix)
    return maps
