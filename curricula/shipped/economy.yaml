# Gathering, building and training. Each stage shows that something can be done; its experiments
# then take the map apart to find the price, the maker and the requirements.
game: skirmish
stages:
  - name: Gather
    commands: [(gather 1 3), (gather 1 4), (gather 1 2), (gather 1 5)]
    experiments: 30
    frames: 900
    types:
      self: [Terran_SCV, Terran_Marine, Terran_Command_Center, Terran_Refinery]
      neutral: [Resource_Mineral_Field, Resource_Vespene_Geyser]
    scenario:
      size: [1024, 768]
      units:
        - {id: 1, type: Terran_SCV, owner: self, x: 480, y: 320}
        - {id: 2, type: Terran_Command_Center, owner: self, x: 500, y: 400}
        - {id: 3, type: Resource_Mineral_Field, owner: neutral, x: 260, y: 330}
        - {id: 4, type: Terran_Refinery, owner: self, x: 520, y: 170}
        - {id: 5, type: Resource_Vespene_Geyser, owner: neutral, x: 800, y: 400}

  - name: Build
    commands:
      - (build 1 Terran_Supply_Depot 200 100)
      - (build 1 Terran_Command_Center 200 100)
      - (build 1 Terran_Refinery 200 100)
      - (build 1 Terran_Barracks 200 100)
      - (build 1 Terran_Bunker 200 100)
      - (build 1 Terran_Academy 200 100)
      - (build 1 Terran_Factory 200 100)
    experiments: 30
    types: &makers
      self: [Terran_SCV, Terran_Marine, Terran_Command_Center, Terran_Barracks, Terran_Factory]
    scenario: &base
      size: [1024, 768]
      resources: {minerals: 1000, gas: 1000, supply: 20}
      units:
        - {id: 1, type: Terran_SCV, owner: self, x: 290, y: 160}
        - {id: 2, type: Terran_Command_Center, owner: self, x: 500, y: 400}
        - {id: 3, type: Terran_Barracks, owner: self, x: 200, y: 600}
        - {id: 4, type: Terran_Factory, owner: self, x: 500, y: 620}
        - {id: 5, type: Terran_Academy, owner: self, x: 800, y: 620}
        - {id: 6, type: Terran_Machine_Shop, owner: self, x: 800, y: 400}
        - {id: 7, type: Resource_Vespene_Geyser, owner: neutral, x: 450, y: 100}

  - name: Train
    commands:
      - (train 2 Terran_SCV)
      - (train 3 Terran_Marine)
      - (train 3 Terran_Firebat)
      - (train 3 Terran_Medic)
      - (train 4 Terran_Vulture)
      - (train 4 Terran_Machine_Shop)
      - (train 4 Terran_Siege_Tank_Tank_Mode)
      - (train 4 Terran_Siege_Tank_Siege_Mode)
      - (train 4 Terran_Goliath)
    experiments: 30
    types: *makers
    scenario: *base
