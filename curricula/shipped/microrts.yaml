# A tutorial for microRTS: walk, harvest, train, build, fight, fight in groups, then a small match.
game: microrts
stages:
  - name: Walk
    commands: [move]
    experiments: 15
    types: {self: &troops [Worker, Light, Heavy, Ranged]}
    scenario:
      size: [10, 10]
      units: [{id: 1, type: Worker, owner: self, x: 1, y: 1}]
      goal: (and (= (x 1) 7) (= (y 1) 5))

  - name: Harvest
    commands: [(harvest 1 3), (harvest 1 2)]
    experiments: 20
    frames: 600
    types: {self: &makers [Worker, Light, Base, Barracks]}
    scenario:
      size: [12, 12]
      units:
        - {id: 1, type: Worker, owner: self, x: 7, y: 6}
        - {id: 2, type: Base, owner: self, x: 8, y: 7}
        - {id: 3, type: Resource, owner: neutral, x: 3, y: 6, resources: 40}

  - name: Train
    commands: [(train 2 Worker), (train 3 Light), (train 3 Heavy), (train 3 Ranged)]
    experiments: 20
    types: {self: *makers}
    scenario: &camp
      size: [10, 10]
      resources: {resources: 20}
      units:
        - {id: 1, type: Worker, owner: self, x: 7, y: 7}
        - {id: 2, type: Base, owner: self, x: 2, y: 2}
        - {id: 3, type: Barracks, owner: self, x: 5, y: 2}

  - name: Build
    commands: [(build 1 Barracks 7 6), (build 1 Base 7 6)]
    experiments: 20
    types: {self: *makers}
    scenario: *camp

  - name: Fight
    commands: [attack]
    experiments: 60
    types: {self: [Worker, Light, Heavy, Ranged, Base], enemy: [Worker, Light, Heavy, Ranged, Base, Barracks]}
    scenario:
      size: [8, 8]
      opponent: WorkerRush
      units:
        - {id: 1, type: Light, owner: self, x: 1, y: 1}
        - {id: 2, type: Heavy, owner: enemy, x: 6, y: 5, hp: 1}
      goal: (not (alive 2))

  - name: Fight a group
    commands: [attack]
    experiments: 80
    types: {self: *troops, enemy: [Worker, Light, Heavy, Ranged, Base, Barracks]}
    scenario:
      size: [10, 10]
      opponent: LightRush
      units:
        - {id: 1, type: Heavy, owner: self, x: 1, y: 4}
        - {id: 2, type: Ranged, owner: enemy, x: 6, y: 4}
        - {id: 3, type: Light, owner: enemy, x: 9, y: 9}
      goal: (not (alive 2))

  - name: One step
    commands: [(step 1 2 1)]
    experiments: &all 1000  # a sweep ends long before that
    types: &everything
      self: &owned [Worker, Light, Heavy, Ranged, Base, Barracks]
      enemy: *owned
      neutral: [Resource]
    scenario: &yard
      resources: {resources: 5}
      legend: {.: floor, "#": wall}
      terrain: |
        ..........#.
        ............
        ............
        .......#....
        ............
        ............
        ....#.......
        ............
        ..........#.
        ............
        .#..........
        ............
      units:
        - {id: 1, type: Worker, owner: self, x: 1, y: 1}
        - {id: 2, type: Heavy, owner: enemy, x: 1, y: 2}
        - {id: 3, type: Resource, owner: neutral, x: 0, y: 1}
        - {id: 4, type: Base, owner: self, x: 5, y: 5}
        - {id: 5, type: Worker, owner: self, x: 5, y: 4, load: 1}

  - name: One blow, one load, one product
    commands: [(strike 1 2), (mine 1 3), (deliver 5 4), (produce 4 Worker 6 5)]
    experiments: *all
    types: *everything
    scenario: *yard

  - name: A small match
    test: true
    scenario:
      size: [6, 6]
      opponent: RandomBiasedAI
      resources: {resources: 5}
      units:
        - {id: 1, type: Worker, owner: self, x: 1, y: 0}
        - {id: 2, type: Base, owner: self, x: 1, y: 1}
        - {id: 3, type: Resource, owner: neutral, x: 0, y: 0}
        - {id: 4, type: Worker, owner: enemy, x: 4, y: 5}
        - {id: 5, type: Base, owner: enemy, x: 4, y: 4}
      goal: (won)
