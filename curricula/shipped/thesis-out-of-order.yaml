# The thesis's table 1.7: `move` alone, on its first three trials, hardest first.
game: skirmish
stages:
  - {name: Trial 3, scenario: thesis/trial-3.yaml, commands: [move]}
  - {name: Trial 2, scenario: thesis/trial-2.yaml, commands: [move]}
  - {name: Trial 1, scenario: thesis/trial-1.yaml, commands: [move]}
