# A field is safe, but the cannon would raze the Command Center before enough is delivered.
game: skirmish
size: [1600, 1000]
units:
  - {id: 1, type: Terran_SCV, owner: self, x: 800, y: 570}
  - {id: 2, type: Terran_Command_Center, owner: self, x: 800, y: 500}
  - {id: 3, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 760, y: 430}
  - {id: 4, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 805, y: 430}
  - {id: 5, type: Terran_Siege_Tank_Tank_Mode, owner: self, x: 850, y: 430}
  - {id: 101, type: Protoss_Photon_Cannon, owner: enemy, x: 860, y: 772}
  - {id: 201, type: Resource_Mineral_Field, owner: neutral, x: 517, y: 729}
  - {id: 202, type: Resource_Mineral_Field, owner: neutral, x: 924, y: 827}
goal: (and (>= (minerals self) 40) (alive 1))
