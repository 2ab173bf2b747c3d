# Small levels, each explored with no teacher. No stage says what a command does.
game: minigrid
stages:
  - {name: An empty room, scenario: {level: MiniGrid-Empty-Random-5x5-v0}, explore: 50}
  - {name: A key and a door, scenario: {level: MiniGrid-DoorKey-5x5-v0}, explore: 150}
  - {name: Two rooms, scenario: {level: MiniGrid-MultiRoom-N2-S4-v0}, explore: 50}
  - {name: Lava, scenario: {level: MiniGrid-LavaGapS5-v0}, explore: 40}
  - {name: Two keys, scenario: {level: BabyAI-UnlockToUnlock-v0}, explore: 150}
  - {name: A key in a box, scenario: {level: MiniGrid-ObstructedMaze-1Dlhb-v0}, explore: 190}
  - name: A ball of the door's colour
    scenario: {level: MiniGrid-ObstructedMaze-1Dlhb-v0, level_seed: 2}
    explore: 60
  - {name: A ball to fetch, scenario: {level: MiniGrid-KeyCorridorS3R1-v0}, explore: 100}
  - {name: A box to fetch, scenario: {level: MiniGrid-UnlockPickup-v0}, explore: 80}
