# Each stage is a small map that adds one idea. Check this file with `drillmaster check`, and run it
# with `drillmaster learn`.
game: skirmish
commands: [move, attack_move, attack]   # each is aimed at the stage's goal, if it can be
stages:
  - name: Walk
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256}
      goal: (and (= (x 1) 800) (= (y 1) 300))

  - name: Kill
    experiments: 15   # variations of this map that the learner may try with each command
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256}
        - {id: 2, type: Terran_Marine, owner: enemy, x: 600, y: 256, hp: 15}
      goal: (not (alive 2))

  - name: Pass an enemy
    experiments: 30
    types: {self: [Terran_Marine], enemy: [Terran_Marine, Terran_Bunker]}   # for the experiments
    scenario:
      size: [1024, 512]
      units:
        - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256, hp: 20}
        - {id: 2, type: Terran_Marine, owner: enemy, x: 400, y: 317, hp: 8}
      goal: (and (= (x 1) 700) (= (y 1) 256))
