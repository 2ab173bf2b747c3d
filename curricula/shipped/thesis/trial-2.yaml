# Go from A to B, with a weak enemy on the way.
game: skirmish
size: [1024, 512]
units:
  - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256, hp: 20}
  - {id: 2, type: Terran_Marine, owner: enemy, x: 400, y: 317, hp: 8}
goal: (and (= (x 1) 700) (= (y 1) 256))
