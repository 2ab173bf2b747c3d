game: market
commands: [(travel tam ely), (travel tam york), (travel tam hull), (buy tam sack), (buy tam fleece),
           (buy tam bolt), (sell tam sack), (sell tam fleece), (sell tam bolt)]
stages:
  - name: A full purse
    scenario:
      resources: {coins: 20}
      facts: &roads [(road ely york), (road york ely), (road york hull), (road hull york)]
      units:
        - &ely {id: ely, type: town, wants: salt}
        - &york {id: york, type: town, wants: wool}
        - &hull {id: hull, type: town, wants: silk}
        - {id: tam, type: trader, at: ely}
        - &sack {id: sack, type: salt, at: ely}
        - &fleece {id: fleece, type: wool, at: ely}
        - &bolt {id: bolt, type: silk, at: ely}
  - name: Just enough for wool
    scenario:
      resources: {coins: 3}
      facts: *roads
      units: [*ely, *york, *hull, {id: tam, type: trader, at: ely, capacity: 1}, *sack, *fleece, *bolt]
  - name: The goods are elsewhere
    scenario:
      resources: {coins: 8}
      facts: *roads
      units: [*ely, *york, *hull, {id: tam, type: trader, at: york}, *sack, *fleece, {id: bolt, type: silk, at: york}]
  - name: A full cart
    scenario:
      resources: {coins: 12}
      facts: *roads
      units: [*ely, *york, *hull, {id: tam, type: trader, at: ely, cargo: 2}, *bolt,
              &my_sack {id: sack, type: salt, at: tam}, &my_fleece {id: fleece, type: wool, at: tam}]
  - name: A larger cart
    scenario:
      resources: {coins: 9}
      facts: *roads
      units: [*ely, *york, *hull, {id: tam, type: trader, at: york, cargo: 2, capacity: 3},
              *my_sack, *my_fleece, {id: bolt, type: silk, at: york}]
  - name: A small cart
    scenario:
      resources: {coins: 6}
      facts: *roads
      units: [*ely, *york, *hull, {id: tam, type: trader, at: hull, cargo: 1, capacity: 1},
              {id: sack, type: salt, at: hull}, *fleece, &my_bolt {id: bolt, type: silk, at: tam}]
  - name: Other tastes, and a thin purse
    scenario:
      resources: {coins: 1}
      facts: [(road ely hull), (road hull ely), (road york hull), (road hull york)]
      units: [{id: ely, type: town, wants: wool}, {id: york, type: town, wants: silk}, {id: hull, type: town, wants: salt},
              {id: tam, type: trader, at: ely, cargo: 2, capacity: 3}, *sack, *my_fleece, *my_bolt]
