# Kill a weak enemy behind two strong guards. The attacker need not survive.
game: skirmish
size: [1024, 512]
units:
  - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256}
  - {id: 2, type: Terran_Marine, owner: enemy, x: 520, y: 256, hp: 6}
  - {id: 3, type: Terran_Marine, owner: enemy, x: 470, y: 216}
  - {id: 4, type: Terran_Marine, owner: enemy, x: 470, y: 296}
goal: (not (alive 2))
