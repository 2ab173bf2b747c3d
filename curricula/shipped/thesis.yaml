# The five trials and two tests of Gill 2012, chapter III. The thesis gives no positions and few
# hit points, so the maps follow its descriptions.
game: skirmish
commands: [move, attack_move, attack]
stages:
  - {name: Trial 1, scenario: thesis/trial-1.yaml}
  - {name: Trial 2, scenario: thesis/trial-2.yaml}
  - {name: Trial 3, scenario: thesis/trial-3.yaml}
  - {name: Trial 4, scenario: thesis/trial-4.yaml}
  - {name: Trial 5, scenario: thesis/trial-5.yaml}
  - {name: Test 1, scenario: thesis/trial-5.yaml, test: true}
  - {name: Test 2, scenario: thesis/test-2.yaml, test: true}
