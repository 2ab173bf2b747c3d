game: crafting
commands: [(goto bo oak), (goto bo elm), (goto bo flint), (goto bo bramble), (goto bo bench),
           (gather bo oak), (gather bo elm), (gather bo flint), (gather bo bramble), (gather bo bench),
           (craft bo pickaxe), (craft bo sword), (craft bo tree), (eat bo)]
stages:
  - name: Everything at hand
    scenario:
      size: [10, 10]
      resources: {wood: 4, stone: 3, berries: 2, pickaxes: 1}
      units:
        - {id: bo, type: player, x: 3, y: 3, food: 3}
        - &oak {id: oak, type: tree, x: 4, y: 3}
        - &elm {id: elm, type: tree, x: 8, y: 7}
        - &flint {id: flint, type: rock, x: 2, y: 2}
        - &bramble {id: bramble, type: bush, x: 3, y: 4}
        - &bench {id: bench, type: table, x: 4, y: 2}
  - name: With empty pockets
    scenario:
      size: [10, 10]
      units: [{id: bo, type: player, x: 3, y: 3, food: 9}, *oak, *elm, *flint, *bramble, *bench]
  - name: Far from the table
    scenario:
      size: [10, 10]
      resources: {wood: 4, stone: 3, berries: 1, pickaxes: 1}
      units: [{id: bo, type: player, x: 7, y: 8, food: 10}, *oak, *elm, *flint, *bramble, *bench]
  - name: Two cells from the table
    scenario:
      size: [10, 10]
      resources: {wood: 2, stone: 2, berries: 3, pickaxes: 2, swords: 1}
      units: [{id: bo, type: player, x: 2, y: 3, food: 1}, *oak, *elm, *flint, *bramble, *bench]
  - name: Just enough for a pickaxe
    scenario:
      size: [10, 10]
      resources: {wood: 2, stone: 1, berries: 1}
      units: [{id: bo, type: player, x: 5, y: 2, food: 6}, *oak, *elm, *flint, *bramble, *bench]
  - name: Just enough for a sword
    scenario:
      size: [12, 8]
      resources: {wood: 1, stone: 2, pickaxes: 1}
      units: &clearing
        - {id: bo, type: player, x: 9, y: 1, food: 12}
        - {id: oak, type: tree, x: 1, y: 6}
        - {id: elm, type: tree, x: 9, y: 0}
        - {id: flint, type: rock, x: 10, y: 1}
        - {id: bramble, type: bush, x: 9, y: 3}
        - {id: bench, type: table, x: 8, y: 2}
  - name: Stone but no wood
    scenario: {size: [12, 8], resources: {stone: 4, berries: 2}, units: *clearing}
  - name: Starving
    scenario:
      size: [10, 10]
      resources: {wood: 3, berries: 1}
      units: [{id: bo, type: player, x: 4, y: 4, food: 0}, *oak, *elm, *flint, *bramble, *bench]
