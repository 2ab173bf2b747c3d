# Small staged worlds, drawn anew for each attempt. No stage says what a command does: every command
# is tried in the same situations, so the stages teach other recipes and other controls as well.
game: crafter
stages:
  - name: Little in hand
    attempts: 280
    vary: &anywhere
      terrain: |
        ???
        ?@?
        ???
      legend:
        "@": [grass, path, sand]
        "?": [water, grass, stone, path, sand, tree, lava, coal, iron, diamond, table, furnace]
        ".": [grass, grass, grass, grass, grass, grass, grass, grass, sand, lava]
      facing: &ways [north, east, south, west]
      health: [3, 4, 5, 6, 8, 9]
      resources: &stocks
        any: [0, 0, 0, 1, 1, 2, 3, 9]
        food: &level [0, 1, 2, 3, 4, 6, 8, 9]
        drink: *level
        energy: *level

  - name: Much in hand
    attempts: 220
    vary:
      <<: *anywhere
      resources: {<<: *stocks, any: [0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9]}
      units:
        - {id: above, x: 1, y: 0, type: &seldom [none, none, none, none, none, cow, zombie, skeleton]}
        - {id: right, x: 2, y: 1, type: *seldom}
        - {id: below, x: 1, y: 2, type: *seldom}
        - {id: left, x: 0, y: 1, type: *seldom}

  - name: Company
    attempts: 300
    vary: &meadow
      <<: *anywhere
      terrain: |
        .....
        .....
        ..@..
        .....
        .....
      resources: {<<: *stocks, any: [0, 0, 0, 0, 0, 0, 0, 0, 0, 2]}
      units:
        - &beside
          id: above
          x: 2
          y: 1
          type: [none, none, none, none, none, cow, zombie, skeleton, arrow, plant, plant]
          facing: *ways
          ripe: [true, false]
        - {<<: *beside, id: right, x: 3, y: 2}
        - {<<: *beside, id: below, x: 2, y: 3}
        - {<<: *beside, id: left, x: 1, y: 2}
        - {<<: *beside, id: afar, x: [0, 1, 2, 3, 4], y: 0, type: [none, zombie, skeleton]}
        - {<<: *beside, id: garden, x: [0, 4], y: [1, 2, 3, 4], type: plant, ripe: false}

  - name: Asleep
    attempts: 50
    vary:
      <<: *meadow
      sleeping: true
      health: [7, 8, 9, 9]
