game: farm
commands: [(plant fay left), (plant fay right), (water fay left), (water fay right),
           (harvest fay left), (harvest fay right), (sleep fay), (sell fay), (buy fay)]
stages:
  - name: Bare earth
    scenario:
      resources: {seeds: 2, coins: 2, turnips: 1}
      units: [&fay {id: fay, type: farmer}, &left {id: left, type: plot}, &right {id: right, type: plot}]
  - name: Empty pockets
    scenario:
      units: [*fay, &wet_left {id: left, type: plot, wet: true}, *right]
  - name: A seedling, watered
    scenario:
      resources: {seeds: 1, coins: 1, turnips: 3}
      units: [*fay, *wet_left, *right, {id: a, type: crop, at: left}]
  - name: One dry and one wet
    scenario:
      resources: {seeds: 3, coins: 7}
      units: [*fay, *left, &wet_right {id: right, type: plot, wet: true},
              {id: a, type: crop, at: left}, {id: b, type: crop, at: right, growth: 1}]
  - name: Both wet
    scenario:
      resources: {coins: 3, turnips: 2}
      units: [*fay, *wet_left, *wet_right,
              {id: a, type: crop, at: left, growth: 1}, {id: b, type: crop, at: right}]
  - name: Ripe
    scenario:
      resources: {seeds: 1, coins: 12}
      units: [*fay, *left, *wet_right, {id: a, type: crop, at: left, growth: 2}]
  - name: Ripe and wet, beside a dry one
    experiments: 5
    scenario:
      resources: {seeds: 1, coins: 4, turnips: 1}
      units: [*fay, *left, *wet_right,
              {id: a, type: crop, at: left, growth: 1}, {id: b, type: crop, at: right, growth: 2}]
