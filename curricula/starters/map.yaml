# Check this file with `drillmaster check`, and solve it with `drillmaster play`.
game: skirmish
size: [1024, 512]   # pixels
units:              # owner: self, ally, enemy or neutral; hp is full unless it is given
  - {id: 1, type: Terran_Marine, owner: self, x: 80, y: 120, hp: 18}
  - {id: 2, type: Terran_Marine, owner: enemy, x: 500, y: 280, hp: 6}
goal: (and (= (x 1) 900) (= (y 1) 400))
