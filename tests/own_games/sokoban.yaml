game: sokoban
commands: [(walk kim north), (walk kim east), (walk kim south), (walk kim west),
           (push kim north), (push kim east), (push kim south), (push kim west)]
stages:
  - name: Open floor
    scenario:
      <<: &room
        legend: &legend {".": floor, "#": wall}
        terrain: |
          ########
          #......#
          #......#
          #......#
          #......#
          #......#
          ########
      units: [{id: kim, type: keeper, x: 2, y: 3}, {id: a, type: crate, x: 5, y: 4}]
  - name: In a corner
    scenario:
      <<: *room
      units: [{id: kim, type: keeper, x: 1, y: 1}, {id: a, type: crate, x: 2, y: 1}]
  - name: In the other corner
    scenario:
      <<: *room
      units: [{id: kim, type: keeper, x: 6, y: 5}, {id: a, type: crate, x: 6, y: 4}]
  - name: Crates all round
    scenario:
      <<: *room
      units: [{id: kim, type: keeper, x: 3, y: 3}, {id: a, type: crate, x: 3, y: 2}, {id: b, type: crate, x: 4, y: 3},
              {id: c, type: crate, x: 3, y: 4}, {id: d, type: crate, x: 2, y: 3}]
  - name: Crates against walls
    scenario:
      legend: *legend
      terrain: |
        #####
        #...#
        #...#
        #...#
        #####
      units: [{id: kim, type: keeper, x: 2, y: 2}, {id: a, type: crate, x: 2, y: 1}, {id: b, type: crate, x: 3, y: 2},
              {id: c, type: crate, x: 2, y: 3}, {id: d, type: crate, x: 1, y: 2}]
  - name: Two in a row, east and south
    scenario:
      <<: *room
      units: [{id: kim, type: keeper, x: 2, y: 2}, {id: a, type: crate, x: 3, y: 2}, {id: b, type: crate, x: 4, y: 2},
              {id: c, type: crate, x: 2, y: 3}, {id: d, type: crate, x: 2, y: 4}]
  - name: Two in a row, west and north
    scenario:
      <<: *room
      units: [{id: kim, type: keeper, x: 5, y: 4}, {id: a, type: crate, x: 4, y: 4}, {id: b, type: crate, x: 3, y: 4},
              {id: c, type: crate, x: 5, y: 3}, {id: d, type: crate, x: 5, y: 2}]
  - name: Pillars
    experiments: 5
    scenario:
      legend: *legend
      terrain: |
        #######
        #.....#
        #.#...#
        #...#.#
        #.....#
        #.....#
        #######
      units: [{id: kim, type: keeper, x: 3, y: 3}, {id: a, type: crate, x: 3, y: 4}, {id: b, type: crate, x: 2, y: 3}]
