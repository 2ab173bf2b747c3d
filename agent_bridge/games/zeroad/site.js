// The nearest place to a point at which the game lets the player put a building.
({ template, x, z }) => {
  const preview = Engine.AddLocalEntity("preview|" + template);
  const restrictions = Engine.QueryInterface(preview, IID_BuildRestrictions);
  let site = { x, z };
  if (!restrictions) return site;
  Engine.QueryInterface(preview, IID_Ownership).SetOwner(1);
  search: for (let radius = 0; radius <= 80; radius += 4) {
    for (let turn = 0; turn <= radius; turn++) {
      const angle = (2 * Math.PI * turn) / (radius + 1);
      const spot = { x: Math.round(x + radius * Math.cos(angle)), z: Math.round(z + radius * Math.sin(angle)) };
      Engine.QueryInterface(preview, IID_Position).JumpTo(spot.x, spot.z);
      if (restrictions.CheckPlacement().success) {
        site = spot;
        break search;
      }
    }
  }
  Engine.DestroyEntity(preview);
  return site;
}
