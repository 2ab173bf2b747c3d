# Teaches when kiting and focused fire work, what types do to each other, and mending. The first
# stages teach the commands that the tactics give.
game: skirmish
stages:
  - name: Walk
    commands: [move]
    scenario:
      size: [1024, 512]
      units: [{id: 1, type: Terran_Vulture, owner: self, x: 100, y: 256}]
      goal: (and (= (x 1) 800) (= (y 1) 300))

  - name: Fight on the way
    commands: [attack_move]
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Vulture, owner: self, x: 100, y: 256}
        - {id: 2, type: Zerg_Zergling, owner: enemy, x: 450, y: 300}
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
    experiments: 60
    frames: 2500
    types: *types
    scenario: &pack
      size: [1280, 1024]
      units:
        - {id: 1, type: Terran_Vulture, owner: self, x: 400, y: 512}
        - {id: 2, type: Protoss_Zealot, owner: enemy, x: 860, y: 512}
        - {id: 3, type: Protoss_Zealot, owner: enemy, x: 800, y: 470}
        - {id: 4, type: Protoss_Zealot, owner: enemy, x: 800, y: 554}
      goal: (not (alive 2))
  - name: Outrun any pack  # so that the lead in speed is not mistaken for a weak enemy
    commands: [kite]
    experiments: 30
    frames: 2500
    types: {self: [Terran_Vulture], enemy: [Protoss_Zealot, Terran_Firebat]}
    scenario: *pack
  - name: Kite anything
    commands: [kite, focus]
    experiments: 120
    frames: 2000
    types:
      self: &all [Terran_Marine, Terran_Firebat, Terran_Vulture, Terran_Goliath, Terran_Siege_Tank_Tank_Mode,
                  Protoss_Zealot, Protoss_Dragoon, Zerg_Zergling, Zerg_Hydralisk, Terran_Bunker]
      enemy: *all
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 300, y: 256, hp: 30}
        - {id: 2, type: Terran_Firebat, owner: enemy, x: 760, y: 256}
        - {id: 3, type: Protoss_Zealot, owner: enemy, x: 620, y: 380, hp: 30}
      goal: (not (alive 2))
  - name: Tank against tank
    commands: [attack]
    scenario: &duel
      size: [640, 256]
      units:
        - &tank {id: 1, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 100, y: 128}
        - &foe {<<: *tank, id: 2, owner: enemy, x: 540}
      goal: (not (alive 2))
  - name: Tank against Vulture
    commands: [attack]
    scenario: {<<: *duel, units: [*tank, &their_vulture {<<: *foe, type: Terran_Vulture}]}
  - name: Tank against Marine
    commands: [attack]
    scenario: {<<: *duel, units: [*tank, &their_marine {<<: *foe, type: Terran_Marine}]}
  - name: Vulture against Vulture
    commands: [attack]
    scenario: {<<: *duel, units: [&vulture {<<: *tank, type: Terran_Vulture}, *their_vulture]}
  - name: Vulture against Marine
    commands: [attack]
    scenario: {<<: *duel, units: [*vulture, *their_marine]}
  - name: Marine against Marine
    commands: [attack]
    scenario: {<<: *duel, units: [{<<: *tank, type: Terran_Marine}, *their_marine]}
  - name: Mend
    commands: [
      (heal 1 3), (heal 1 4), (heal 1 5), (heal 1 6), (heal 1 7), (heal 1 8), (heal 2 3),
      (repair 2 3), (repair 2 4), (repair 2 5), (repair 2 6), (repair 2 7), (repair 2 8), (repair 1 6)]
    scenario:
      size: [512, 512]
      units:
        - {id: 1, type: Terran_Medic, owner: self, x: 60, y: 220}
        - {id: 2, type: Terran_SCV, owner: self, x: 60, y: 290}
        - {id: 3, type: Terran_Marine, owner: self, x: 300, y: 50, hp: 10}
        - {id: 4, type: Terran_Firebat, owner: ally, x: 300, y: 130, hp: 35}
        - {id: 5, type: Terran_Medic, owner: self, x: 300, y: 210, hp: 50}
        - {id: 6, type: Terran_Vulture, owner: ally, x: 300, y: 290, hp: 20}
        - {id: 7, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 300, y: 370, hp: 40}
        - {id: 8, type: Terran_Bunker, owner: self, x: 300, y: 460, hp: 300}
