game: dungeon
commands: [(go ann hall), (go ann study), (go ann cellar), (go ann attic), (go ann ruby),
           (take ann redkey), (take ann bluekey), (take ann ruby), (take ann oak), (take ann hall),
           (drop ann redkey), (drop ann bluekey), (drop ann ruby),
           (unlock ann oak), (unlock ann iron), (unlock ann hatch), (unlock ann ruby)]
stages:
  - name: Empty hands
    scenario:
      units:
        - &hall {id: hall, type: room}
        - &study {id: study, type: room}
        - &cellar {id: cellar, type: room}
        - &attic {id: attic, type: room}
        - &oak {id: oak, type: door, front: hall, back: study, colour: green}
        - &iron {id: iron, type: door, front: hall, back: cellar, colour: red, locked: true}
        - &hatch {id: hatch, type: door, front: attic, back: study, colour: blue, locked: true}
        - &ann {id: ann, type: hero, at: hall}
        - &red {id: redkey, type: key, colour: red, at: hall}
        - &blue {id: bluekey, type: key, colour: blue, at: study}
        - &ruby {id: ruby, type: gem, at: hall}
  - name: With the red key
    scenario:
      units: [*hall, *study, *cellar, *attic, *oak, *iron, *hatch, *ann, *blue, *ruby,
              &red_held {id: redkey, type: key, colour: red, at: ann}]
  - name: With the wrong key
    scenario:
      units: [*hall, *study, *cellar, *attic, *oak, *iron, *hatch, *ann, *red, *ruby,
              &blue_held {id: bluekey, type: key, colour: blue, at: ann}]
  - name: With full hands
    scenario:
      units: [*hall, *study, *cellar, *attic, *oak, *iron, *hatch, *ann, *red_held, *blue_held, *ruby]
  - name: In the study, with both keys
    scenario:
      units: [*hall, *study, *cellar, *attic, *oak, *iron, *hatch, *red_held, *blue_held, *ruby,
              &ann_in_study {id: ann, type: hero, at: study}]
  - name: In the study, with the gem
    scenario:
      units: [*hall, *study, *cellar, *attic, *oak, *iron, *hatch, *ann_in_study, *red, *blue,
              &ruby_held {id: ruby, type: gem, at: ann}]
  - name: Open doors
    scenario:
      units: [*hall, *study, *cellar, *attic, *ann, *red, *blue, *ruby_held,
              {id: oak, type: door, front: hall, back: study, colour: green, locked: true},
              &open_iron {id: iron, type: door, front: hall, back: cellar, colour: red},
              &open_hatch {id: hatch, type: door, front: attic, back: study, colour: blue}]
  - name: In the attic
    scenario:
      units: [*hall, *study, *cellar, *attic, *oak, *open_iron, *open_hatch, *red_held, *ruby_held,
              {id: ann, type: hero, at: attic}, {id: bluekey, type: key, colour: blue, at: attic}]
  - name: Locked in the cellar
    scenario:
      units: [*hall, *study, *cellar, *attic, *oak, *iron, *hatch, *red_held, *blue,
              {id: ann, type: hero, at: cellar}, {id: ruby, type: gem, at: cellar}]
