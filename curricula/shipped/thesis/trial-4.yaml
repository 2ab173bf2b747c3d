# Kill an enemy.
game: skirmish
size: [1024, 512]
units:
  - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256}
  - {id: 2, type: Terran_Marine, owner: enemy, x: 700, y: 256, hp: 8}
goal: (not (alive 2))
