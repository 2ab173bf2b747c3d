# The thesis's five trials and two tests, restaged in 0 A.D., then a little economy.
game: zeroad
commands: [move, attack_move, attack]
stages:
  - name: Trial 1
    scenario:
      size: &size [320, 256]
      units:
        - &archer {id: 1, type: units/athen/infantry_marine_archer_b, owner: self, x: 30, y: 100}
      goal: &across (and (= (x 1) 280) (= (y 1) 100))
  - name: Trial 2
    scenario:
      size: *size
      units:
        - {<<: *archer, hp: 20}
        - &weak {id: 3, type: units/athen/infantry_javelineer_b, owner: enemy, x: 150, y: 112, hp: 8}
      goal: *across
  - name: Trial 3
    scenario:
      size: *size
      units:
        - *archer
        - {id: 2, type: structures/athen/defense_tower, owner: enemy, x: 150, y: 166}
      goal: *across
  - name: Trial 4
    scenario:
      size: *size
      units:
        - &champion {id: 1, type: units/athen/champion_infantry, owner: self, x: 30, y: 100}
        - {id: 2, type: units/athen/infantry_spearman_b, owner: enemy, x: 200, y: 100, hp: 20}
      goal: &kill (not (alive 2))
  - name: Trial 5
    experiments: 30
    types: &types
      self:
        - units/athen/infantry_marine_archer_b
        - units/athen/infantry_javelineer_b
        - units/athen/infantry_spearman_b
        - units/athen/cavalry_swordsman_b
        - units/athen/champion_infantry
      enemy:
        - units/athen/infantry_slinger_b
        - units/athen/infantry_javelineer_b
        - units/athen/infantry_spearman_b
        - units/athen/cavalry_javelineer_b
        - structures/athen/defense_tower
    scenario: &between
      size: *size
      units:
        - {<<: *archer, hp: 20}
        - {id: 2, type: units/athen/infantry_spearman_b, owner: enemy, x: 290, y: 100, hp: 8}
        - *weak
      goal: *kill
  - name: Crossing
    experiments: 35
    types: *types
    scenario:
      size: *size
      units:
        - {<<: *champion, hp: 90}
        - {id: 2, type: units/athen/infantry_slinger_b, owner: enemy, x: 120, y: 130}
        - {id: 3, type: structures/athen/defense_tower, owner: enemy, x: 220, y: 150}
      goal: *across
  - name: Kill in a crowd
    experiments: 70
    types: *types
    scenario:
      size: *size
      units:
        - {id: 1, type: units/athen/cavalry_swordsman_b, owner: self, x: 90, y: 60}
        - {id: 2, type: units/athen/infantry_javelineer_b, owner: enemy, x: 210, y: 150, hp: 25}
        - {id: 3, type: units/athen/infantry_slinger_b, owner: enemy, x: 120, y: 180, hp: 20}
      goal: *kill
  - name: Cross a crowd
    experiments: 50
    types: *types
    scenario:
      size: *size
      units:
        - {id: 1, type: units/athen/infantry_javelineer_b, owner: self, x: 110, y: 200}
        - {id: 2, type: units/athen/infantry_spearman_b, owner: enemy, x: 190, y: 110, hp: 30}
        - {id: 3, type: units/athen/cavalry_javelineer_b, owner: enemy, x: 270, y: 190, hp: 15}
      goal: *across
  - {name: Test 1, test: true, scenario: *between}
  - name: Test 2
    test: true
    scenario:
      size: *size
      units:
        - *champion
        - {id: 2, type: units/athen/support_female_citizen, owner: enemy, x: 200, y: 100, hp: 5}
        - {id: 3, type: units/athen/champion_infantry, owner: enemy, x: 180, y: 72}
        - {id: 4, type: units/athen/champion_infantry, owner: enemy, x: 180, y: 128}
      goal: *kill
  - name: Economy
    commands:
      - (gather 1 3)
      - (gather 1 4)
      - (train 2 units/athen/support_female_citizen)
      - (train 2 units/athen/infantry_spearman_b)
      - (construct 1 structures/athen/house 100 60)
    experiments: 8
    frames: 500
    types: {self: [structures/athen/storehouse]}
    scenario:
      size: [192, 192]
      resources: {food: 300, wood: 300}
      units:
        - {id: 1, type: units/athen/support_female_citizen, owner: self, x: 100, y: 72}
        - {id: 2, type: structures/athen/civil_centre, owner: self, x: 96, y: 100}
        - {id: 3, type: gaia/tree/oak, owner: neutral, x: 125, y: 80}
        - {id: 4, type: gaia/fruit/berry_01, owner: neutral, x: 70, y: 75}
