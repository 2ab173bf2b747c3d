"""Gathering, building and training. A job is a series of walks and waits that the engine runs."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from drillmaster.agent_bridge.games.skirmish import engine
from drillmaster.agent_bridge.games.skirmish import units as c
from drillmaster.agent_bridge.games.skirmish.units import TYPES, UnitType
from drillmaster.agent_bridge.games.skirmish.world import Job, World
from drillmaster.kb.state import Point

LOAD = 8
SOURCES = {
    "Resource_Mineral_Field": ("minerals", 80),
    "Terran_Refinery": ("gas", 37),
}  # frames a load
DEPOT = "Terran_Command_Center"
GEYSER = "Resource_Vespene_Geyser"
LANE = 48  # kept free around a building, so that none walls a unit in
SEARCH_STEP = 16


def gather(world: World, worker: int, source: int) -> None:
    units = world.units
    usable = (
        world.types[source] in SOURCES and units[source, c.COMPLETED] and units[source, c.ALIVE]
    )
    ours = units[source, c.SCENERY] or world.player(source) == world.player(worker)
    if units[worker, c.WORKER] and usable and ours and world.finished(DEPOT, world.player(worker)):
        _walk(world, worker, Job("fetch", source), source)


def train(world: World, producer: int, name: str) -> None:
    kind = TYPES[name]
    if not world.units[producer, c.WORKER] and _pay(world, producer, kind):
        world.jobs[producer] = Job("train", kind=name)
        world.command(producer, c.WAIT, kind.build_frames)


def build(world: World, worker: int, name: str, x: float, y: float) -> None:
    """Lays the foundation at the free place nearest to the point; a Refinery's on a geyser."""
    geyser = _nearest(world, world.finished(GEYSER, None), (x, y)) if name in SOURCES else None
    if name in SOURCES:
        spot = None if geyser is None else world.position(geyser)
    else:
        spot = _free_spot(world, TYPES[name], (x, y))
    if spot and world.units[worker, c.WORKER] and _pay(world, worker, TYPES[name]):
        if geyser is not None:
            world.units[geyser, c.ALIVE] = 0
        site = world.create(name, spot, world.player(worker))
        world.units[site, c.COMPLETED] = 0
        _walk(world, worker, Job("go to site", site), site)


def carry_on(world: World, i: int) -> None:
    """Starts the next part of a unit's job, whose last part has just ended."""
    job, units, player = world.jobs.pop(i), world.units, world.player(i)
    if not units[i, c.ALIVE] or (job.target is not None and not units[job.target, c.ALIVE]):
        return
    match job:
        case Job("fetch", int(source)):
            world.jobs[i] = Job("dig", source)
            world.command(i, c.WAIT, SOURCES[world.types[source]][1])
        case Job("dig", int(source)):
            if (
                depot := _nearest(world, world.finished(DEPOT, player), world.position(i))
            ) is not None:
                _walk(world, i, Job("deliver", source), depot)
        case Job("deliver", int(source)) if world.finished(DEPOT, player):
            world.stocks[player, SOURCES[world.types[source]][0]] += LOAD
            _walk(world, i, Job("fetch", source), source)
        case Job("go to site", int(site)):
            world.jobs[i] = Job("build", site)
            world.command(i, c.WAIT, TYPES[world.types[site]].build_frames)
        case Job("build", int(site)):
            units[site, c.COMPLETED] = 1
        case Job("train"):
            here = world.position(i)
            world.create(job.kind, _free_spot(world, TYPES[job.kind], here) or here, player)


def _walk(world: World, i: int, job: Job, to: int) -> None:
    world.jobs[i] = job
    world.command(i, c.APPROACH, to)


def _pay(world: World, maker: int, kind: UnitType) -> bool:
    """Takes the price, if this unit can make the type now."""
    stocks = world.holdings(player := world.player(maker))
    prices = {"minerals": kind.minerals, "gas": kind.gas, "supply": kind.supply_used}
    allowed = world.types[maker] == kind.built_by and world.units[maker, c.COMPLETED]
    if not allowed or (kind.requires and not world.finished(kind.requires, player)):
        return False
    if any(stocks[name] < price for name, price in prices.items()):
        return False
    world.stocks[player, "minerals"] -= kind.minerals
    world.stocks[player, "gas"] -= kind.gas
    return True


def _nearest(world: World, rows: list[int], point: Point) -> int | None:
    return min(
        rows, key=lambda row: engine.point_gap(world.units, row, *point, 0.0, 0.0), default=None
    )


def _free_spot(world: World, kind: UnitType, near: Point) -> Point | None:
    units = world.units[world.units[:, c.ALIVE] != 0]
    half, size = np.array([kind.width, kind.height]) / 2, world.clock[[engine.WIDTH, engine.HEIGHT]]
    lanes = np.where(units[:, c.SPEED] == 0, 0 if kind.speed else LANE, 0)[:, None]
    clearance = units[:, [c.HALF_WIDTH, c.HALF_HEIGHT]] + half + lanes + (8 if kind.speed else 0)
    for ring in _rings(int(size.max())):
        spots = np.round(near) + ring
        clash = (np.abs(spots[:, None] - units[:, [c.X, c.Y]]) < clearance).all(axis=2).any(axis=1)
        free = spots[~clash & ((spots >= half) & (spots <= size - half)).all(axis=1)]
        if len(free):
            return float(free[0, 0]), float(free[0, 1])
    return None


def _rings(farthest: int) -> Iterator[c.Rows]:
    for radius in count(0, SEARCH_STEP):
        if radius > farthest:
            return
        angles = np.linspace(0, 2 * np.pi, 1 + radius // 3, endpoint=False)
        yield np.round(radius * np.stack([np.sin(angles), np.cos(angles)], axis=1))
