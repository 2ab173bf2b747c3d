# Go from A to B, with a strong tower on the way.
game: skirmish
size: [1024, 512]
units:
  - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256}
  - {id: 2, type: Terran_Bunker, owner: enemy, x: 400, y: 440}
goal: (and (= (x 1) 700) (= (y 1) 256))
