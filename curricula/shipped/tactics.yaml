# Teaches when kiting and focused fire work. The first stages teach the commands that they give.
game: skirmish
stages:
  - name: Walk
    commands: [move]
    scenario:
      size: [1024, 512]
      units: [{id: 1, type: Terran_Vulture, owner: self, x: 100, y: 256}]
      goal: (and (= (x 1) 800) (= (y 1) 300))

  - name: Kill
    commands: [attack]
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Vulture, owner: self, x: 100, y: 256}
        - {id: 2, type: Zerg_Zergling, owner: enemy, x: 600, y: 256}
      goal: (not (alive 2))

  - name: Kite a Zealot
    commands: [kite, focus]
    experiments: 40
    frames: 2500
    types: &types
      self: [Terran_Vulture, Terran_Vulture, Terran_Goliath, Protoss_Dragoon, Terran_Marine, Zerg_Hydralisk, Protoss_Zealot]
      enemy: [Protoss_Zealot, Terran_Firebat, Zerg_Zergling, Terran_Marine, Protoss_Dragoon, Zerg_Sunken_Colony]
    scenario:
      size: [1024, 768]
      units:
        - {id: 1, type: Terran_Vulture, owner: self, x: 300, y: 384}
        - {id: 2, type: Protoss_Zealot, owner: enemy, x: 700, y: 384}
      goal: (not (alive 2))

  - name: Kite a pack
    commands: [kite, focus]
    experiments: 80
    frames: 2500
    types: *types
    scenario:
      size: [1280, 1024]
      units:
        - {id: 1, type: Terran_Vulture, owner: self, x: 400, y: 512}
        - {id: 2, type: Protoss_Zealot, owner: enemy, x: 860, y: 512}
        - {id: 3, type: Protoss_Zealot, owner: enemy, x: 800, y: 470}
        - {id: 4, type: Protoss_Zealot, owner: enemy, x: 800, y: 554}
      goal: (not (alive 2))
  - name: Tank against Tank
    commands: [attack]
    scenario: {size: [600, 300], goal: (not (alive 2)), units: [{id: 1, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 100, y: 150}, {id: 2, type: Terran_Siege_Tank_Tank_Mode, owner: enemy, x: 500, y: 150}]}
  - name: Tank against Vulture
    commands: [attack]
    scenario: {size: [600, 300], goal: (not (alive 2)), units: [{id: 1, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 100, y: 150}, {id: 2, type: Terran_Vulture, owner: enemy, x: 500, y: 150}]}
  - name: Tank against Marine
    commands: [attack]
    scenario: {size: [600, 300], goal: (not (alive 2)), units: [{id: 1, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 100, y: 150}, {id: 2, type: Terran_Marine, owner: enemy, x: 500, y: 150}]}
  - name: Vulture against Vulture
    commands: [attack]
    scenario: {size: [600, 300], goal: (not (alive 2)), units: [{id: 1, type: Terran_Vulture, owner: self, x: 100, y: 150}, {id: 2, type: Terran_Vulture, owner: enemy, x: 500, y: 150}]}
  - name: Vulture against Marine
    commands: [attack]
    scenario: {size: [600, 300], goal: (not (alive 2)), units: [{id: 1, type: Terran_Vulture, owner: self, x: 100, y: 150}, {id: 2, type: Terran_Marine, owner: enemy, x: 500, y: 150}]}
  - name: Marine against Marine
    commands: [attack]
    scenario: {size: [600, 300], goal: (not (alive 2)), units: [{id: 1, type: Terran_Marine, owner: self, x: 100, y: 150}, {id: 2, type: Terran_Marine, owner: enemy, x: 500, y: 150}]}
