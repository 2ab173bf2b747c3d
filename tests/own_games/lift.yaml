game: lift
commands: [(up car), (down car), (open car), (shut car), (board car al), (board car bea), (leave car al), (leave car bea)]
stages:
  - name: Shut, on the ground floor
    scenario:
      units: [{id: car, type: lift}, {id: al, type: person}, {id: bea, type: person, floor: 2, weight: 55}]
  - name: Open, on the first floor
    scenario:
      units: [{id: car, type: lift, floor: 1, ajar: true}, {id: al, type: person, floor: 1},
              {id: bea, type: person, floor: 2, weight: 55}]
  - name: One rides, one waits
    scenario:
      units: [{id: car, type: lift, floor: 2, top: 4, load: 70}, {id: al, type: person, floor: 2, aboard: true},
              {id: bea, type: person, floor: 2, weight: 55}]
  - name: Two ride
    scenario:
      units: [{id: car, type: lift, floor: 3, top: 5, load: 145, rating: 200},
              {id: al, type: person, floor: 3, weight: 90, aboard: true}, {id: bea, type: person, floor: 3, weight: 55, aboard: true}]
  - name: At the top
    scenario:
      units: [{id: car, type: lift, floor: 3, load: 55}, {id: al, type: person},
              {id: bea, type: person, floor: 3, weight: 55, aboard: true}]
  - name: Too heavy together
    scenario:
      units: [{id: car, type: lift, floor: 2, load: 90, ajar: true}, {id: al, type: person, floor: 2, weight: 90, aboard: true},
              {id: bea, type: person, floor: 2, weight: 65}]
  - name: Just light enough
    scenario:
      units: [{id: car, type: lift, load: 50, rating: 120, ajar: true}, {id: al, type: person},
              {id: bea, type: person, weight: 50, aboard: true}]
  - name: A stronger lift
    experiments: 10
    scenario:
      units: [{id: car, type: lift, floor: 4, top: 4, load: 80, rating: 200, ajar: true},
              {id: al, type: person, floor: 4, weight: 80, aboard: true}, {id: bea, type: person, floor: 4, weight: 105}]
