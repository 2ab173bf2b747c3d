# Kill an enemy, with a weak one on the way.
game: skirmish
size: [1024, 512]
units:
  - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256, hp: 20}
  - {id: 2, type: Terran_Marine, owner: enemy, x: 700, y: 256, hp: 8}
  - {id: 3, type: Terran_Marine, owner: enemy, x: 400, y: 317, hp: 8}
goal: (not (alive 2))
