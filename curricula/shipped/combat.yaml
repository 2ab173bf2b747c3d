# Walking and fighting, with one unit under orders. Each stage adds one idea; its experiments vary the map with
# the types met so far, or with those that it lists.
game: skirmish
commands: [move, attack_move, attack]
stages:
  - name: Walk
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256}
      goal: (and (= (x 1) 800) (= (y 1) 300))

  - name: Kill
    experiments: 8
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256, hp: 30}
        - {id: 2, type: Terran_Marine, owner: enemy, x: 600, y: 256, hp: 15}
      goal: (not (alive 2))

  - name: Pass an enemy
    experiments: 8
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256, hp: 20}
        - {id: 2, type: Terran_Marine, owner: enemy, x: 400, y: 317, hp: 8}
      goal: (and (= (x 1) 700) (= (y 1) 256))

  - name: Pass the towers
    experiments: 20
    types:
      self: [Terran_Marine, Terran_Vulture, Terran_Goliath, Protoss_Zealot, Zerg_Zergling]
      enemy: &towers [Terran_Bunker, Protoss_Photon_Cannon, Zerg_Sunken_Colony]
    scenario:
      size: [1024, 768]
      units:
        - {id: 1, type: Terran_Vulture, owner: self, x: 100, y: 300}
        - {id: 2, type: Protoss_Photon_Cannon, owner: enemy, x: 500, y: 480}
      goal: (and (= (x 1) 900) (= (y 1) 300))

  - name: Duels
    experiments: 50
    types: &everyone
      self: &all
        - Terran_Marine
        - Terran_Firebat
        - Terran_Vulture
        - Terran_Goliath
        - Terran_Siege_Tank_Tank_Mode
        - Protoss_Zealot
        - Protoss_Dragoon
        - Zerg_Zergling
        - Zerg_Hydralisk
        - Terran_Bunker
        - Protoss_Photon_Cannon
        - Zerg_Sunken_Colony
      enemy: *all
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Protoss_Dragoon, owner: self, x: 200, y: 256}
        - {id: 2, type: Zerg_Hydralisk, owner: enemy, x: 700, y: 256}
      goal: (not (alive 2))

  - name: Stand and shoot
    experiments: 8
    types: {self: *towers, enemy: *all}
    scenario:
      size: [512, 512]
      units:
        - {id: 1, type: Protoss_Photon_Cannon, owner: self, x: 150, y: 256}
        - {id: 2, type: Terran_Marine, owner: enemy, x: 380, y: 256}
      goal: (not (alive 2))

  - name: Bystanders  # what units do without an order, and whom an enemy picks among several
    commands: [move, attack]
    experiments: 10
    types: *everyone
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Goliath, owner: self, x: 100, y: 256}
        - {id: 2, type: Zerg_Hydralisk, owner: enemy, x: 600, y: 256}
        - {id: 3, type: Terran_SCV, owner: self, x: 520, y: 330}
        - {id: 4, type: Terran_Marine, owner: self, x: 560, y: 130, hp: 25}
        - {id: 5, type: Terran_SCV, owner: enemy, x: 420, y: 200}
      goal: (not (alive 2))

  - &script  # what enemies do unprovoked, under each opponent
    name: Hunted by the closest
    commands: [move]
    experiments: 8
    types: *everyone
    scenario: &hunt
      size: [1280, 1024]
      opponent: closest
      units:
        - {id: 1, type: Terran_Vulture, owner: self, x: 150, y: 150}
        - {id: 2, type: Zerg_Zergling, owner: enemy, x: 900, y: 200}
        - {id: 3, type: Zerg_Hydralisk, owner: enemy, x: 1100, y: 900}
        - {id: 4, type: Protoss_Zealot, owner: enemy, x: 1000, y: 750}
        - {id: 5, type: Terran_Goliath, owner: self, x: 450, y: 850}
        - {id: 6, type: Terran_Marine, owner: self, x: 100, y: 600, hp: 20}
      goal: (and (= (x 1) 1200) (= (y 1) 150))
  - {<<: *script, name: Hunted as a group, scenario: {<<: *hunt, opponent: group_closest}}
  - {<<: *script, name: Hunted for weakness, scenario: {<<: *hunt, opponent: weakest}}
  - {<<: *script, name: Wake the guard, scenario: {<<: *hunt, opponent: guard}}

  - name: Run the gauntlet
    experiments: 110
    types: *everyone
    scenario:
      size: [1280, 768]
      units:
        - {id: 1, type: Terran_Goliath, owner: self, x: 100, y: 384}
        - {id: 2, type: Zerg_Zergling, owner: enemy, x: 450, y: 330}
        - {id: 3, type: Terran_Bunker, owner: enemy, x: 800, y: 590}
      goal: (and (= (x 1) 1100) (= (y 1) 384))

  - name: Kill behind guards
    experiments: 110
    types: *everyone
    scenario:
      size: [1024, 768]
      units:
        - {id: 1, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 100, y: 384}
        - {id: 2, type: Terran_Vulture, owner: enemy, x: 850, y: 384, hp: 40}
        - {id: 3, type: Protoss_Zealot, owner: enemy, x: 500, y: 330, hp: 30}
      goal: (not (alive 2))

  - name: Cross a crowd
    experiments: 100
    types: *everyone
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Protoss_Zealot, owner: self, x: 150, y: 150}
        - {id: 2, type: Terran_Marine, owner: enemy, x: 400, y: 330, hp: 20}
        - {id: 3, type: Terran_Firebat, owner: enemy, x: 620, y: 200, hp: 25}
        - {id: 4, type: Zerg_Sunken_Colony, owner: enemy, x: 900, y: 80, hp: 100}
      goal: (and (= (x 1) 700) (= (y 1) 420))

  - name: Kill in a crowd
    experiments: 100
    types: *everyone
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Vulture, owner: self, x: 300, y: 120}
        - {id: 2, type: Zerg_Hydralisk, owner: enemy, x: 800, y: 380, hp: 20}
        - {id: 3, type: Zerg_Zergling, owner: enemy, x: 520, y: 300}
        - {id: 4, type: Terran_Marine, owner: enemy, x: 760, y: 180}
      goal: (not (alive 2))
