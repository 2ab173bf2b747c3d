# Without edits the learner has only these stages, so each lack needs a stage that shows it alone.
game: locksmith
commands: [(collect oak), (collect seam), (collect gate), (unlock gate), (unlock oak),
           (craft pick), (craft ingot), (craft key)]
stages:
  - name: With everything
    scenario:
      resources: {wood: 5, ore: 5, picks: 1, ingots: 1, keys: 1}
      units: &things [{id: oak, type: tree}, {id: seam, type: vein}, {id: gate, type: door}]
  - name: Without a pick
    scenario: {resources: {wood: 5, ore: 5, ingots: 1, keys: 1}, units: *things}
  - name: With only a pick
    scenario: {resources: {picks: 1}, units: *things}
