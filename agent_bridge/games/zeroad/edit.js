// Removes and places units, and sets the stocks. Returns the new entities' numbers.
({ remove, place, resources }) => {
  remove.forEach((entity) => Engine.DestroyEntity(entity));
  Engine.FlushDestroyedEntities();
  const player = QueryPlayerIDInterface(1);
  const { population, ...counts } = resources;
  player.SetResourceCounts(counts);
  const made = place.map((unit) => {
    const entity = Engine.AddEntity(unit.type);
    Engine.QueryInterface(entity, IID_Position).JumpTo(unit.x, unit.z);
    Engine.QueryInterface(entity, IID_Ownership).SetOwner(unit.player);
    if (unit.hp) Engine.QueryInterface(entity, IID_Health)?.SetHitpoints(unit.hp);
    return entity;
  });
  if (population !== undefined)
    player.SetPopulationBonuses(player.GetPopulationCount() + population);
  return made;
}
