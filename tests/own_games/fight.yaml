game: fight
commands: [(jab 1 2), (smash 1 2), (drink 1)]
stages:
  - name: A goblin
    attempts: 20
    scenario:
      resources: {potions: 2}
      units: [{id: 1, type: knight, owner: self}, &goblin {id: 2, type: goblin, owner: enemy}]
  - name: A troll, when hurt
    attempts: 20
    scenario:
      resources: {potions: 1}
      units: [{id: 1, type: knight, owner: self, hp: 7}, &troll {id: 2, type: troll, owner: enemy}]
  - name: The last blow
    attempts: 20
    scenario:
      units: [{id: 1, type: knight, owner: self, hp: 14}, {id: 2, type: troll, owner: enemy, hp: 3}]
  - name: Near death
    attempts: 20
    scenario:
      units: [{id: 1, type: knight, owner: self, hp: 2}, {id: 2, type: goblin, owner: enemy, hp: 6}]
  - name: Two at once
    attempts: 20
    commands: [(jab 1 2), (smash 1 3), (drink 1), (jab 1 1)]
    scenario:
      resources: {potions: 3}
      units: [{id: 1, type: knight, owner: self, hp: 13}, *troll, {id: 3, type: goblin, owner: enemy, hp: 5}]
  - name: A drink in peace
    commands: [(drink 1)]
    scenario: {resources: {potions: 1}, units: [{id: 1, type: knight, owner: self, hp: 4}]}
