# Go from A to B on an empty map.
game: skirmish
size: [1024, 512]
units:
  - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256}
goal: (and (= (x 1) 700) (= (y 1) 256))
