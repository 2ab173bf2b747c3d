# Small staged worlds, drawn anew for each attempt. No stage says what a command does: every command
# is tried in the same situations, so the stages teach other recipes and other controls as well.
game: crafter
stages:
  - name: Little in hand
    attempts: 300
    vary: &anywhere
      terrain: |
        ???
        ?.?
        ???
      legend:
        ".": [grass, path, sand]
        "?": [water, grass, stone, path, sand, tree, lava, coal, iron, diamond, table, furnace]
      facing: [north, east, south, west]
      health: [3, 5, 7, 8, 9]
      resources: [0, 0, 1, 1, 2, 3, 4, 9]

  - name: Much in hand
    attempts: 120
    vary:
      <<: *anywhere
      resources: [0, 2, 3, 4, 5, 6, 7, 8, 9, 9]

  - name: Company
    attempts: 120
    vary: &meadow
      <<: *anywhere
      terrain: |
        .....
        .....
        .....
        .....
        .....
      legend: {".": [grass, grass, grass, grass, path, sand]}
      resources: [0, 1, 2, 3, 4, 5, 8, 9]
      units:
        - {id: 1, x: 2, y: 1, type: &some [none, none, none, cow, zombie, skeleton, plant]}
        - {id: 2, x: 3, y: 2, type: *some}
        - {id: 3, x: 2, y: 3, type: [none, plant], ripe: [true, true, false]}
        - {id: 4, x: 1, y: 2, type: [none, none, arrow], facing: [north, east, east, west]}

  - name: Asleep
    attempts: 40
    vary:
      <<: *anywhere
      sleeping: true
      resources: [1, 2, 3, 4, 5, 8, 9]
