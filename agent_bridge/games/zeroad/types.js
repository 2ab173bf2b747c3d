// The figures of every unit, building and resource, in metres and turns of 200 ms.
() => {
  const templates = Engine.QueryInterface(SYSTEM_ENTITY, IID_TemplateManager);
  const wanted = /^(units|structures|gaia\/(tree|fruit|rock|ore))\//;
  const found = {};
  for (const name of templates.FindAllTemplates(false).filter((name) => wanted.test(name)).sort()) {
    const t = templates.GetTemplateWithoutValidation(name);
    if (!t || !t.Position) continue;
    const weapon = t.Attack?.Ranged ?? t.Attack?.Melee;
    const box = t.Obstruction?.Static;
    const reach = +(weapon?.MaxRange ?? 0);
    const values = {
      max_hp: +(t.Health?.Max ?? 1),
      speed: +(t.UnitMotion?.WalkSpeed ?? 0) / 5,
      radius: box ? (+box["@width"] + +box["@depth"]) / 4 : 1,
      range: reach,
      min_range: +(weapon?.MinRange ?? 0),
      sight: +(t.Vision?.Range ?? 0),
      seek_range: t.UnitAI?.DefaultStance == "aggressive" && weapon ? +(t.Vision?.Range ?? 0) : reach,
      reload: +(weapon?.RepeatTime ?? 200) / 200,
      wind_up: +(weapon?.PrepareTime ?? 0) / 200,
    };
    for (const kind of ["Hack", "Pierce", "Crush"]) {
      const shots = t.BuildingAI ? +t.BuildingAI.DefaultArrowCount : 1;
      values[kind.toLowerCase()] = shots * +(weapon?.Damage?.[kind] ?? 0);
      values[kind.toLowerCase() + "_taken"] = +Math.pow(0.9, +(t.Resistance?.Entity?.Damage?.[kind] ?? 0)).toFixed(4);
    }
    found[name] = values;
  }
  return found;
}
