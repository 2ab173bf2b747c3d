game: duel
commands: [(strike mia foe), (cast mia foe fire), (cast mia foe ice), (heal mia)]
stages:
  - name: A wolf
    attempts: 20
    scenario:
      units: [{id: mia, type: mage, owner: self}, &wolf {id: foe, type: wolf, owner: enemy}]
  - name: A golem, when hurt
    attempts: 20
    scenario:
      units: [{id: mia, type: mage, owner: self, hp: 12, mana: 4}, {id: foe, type: golem, owner: enemy}]
  - name: A bat, with little mana
    attempts: 20
    scenario:
      units: [{id: mia, type: mage, owner: self, hp: 20, mana: 3}, {id: foe, type: bat, owner: enemy}]
  - name: Drained and near death
    attempts: 10
    scenario:
      units: [{id: mia, type: mage, owner: self, hp: 3, mana: 2}, *wolf]
  - name: The last blow
    attempts: 10
    scenario:
      units: [{id: mia, type: mage, owner: self, hp: 23, mana: 14}, {id: foe, type: golem, owner: enemy, hp: 2}]
  - name: Two at once
    attempts: 10
    commands: [(strike mia foe), (strike mia pup), (cast mia pup fire), (cast mia foe ice), (heal mia)]
    scenario:
      units: [{id: mia, type: mage, owner: self, hp: 15, mana: 7}, {id: foe, type: bat, owner: enemy, hp: 5},
              {id: pup, type: wolf, owner: enemy, hp: 11}]
  - name: Healing in peace
    commands: [(heal mia)]
    scenario: {units: [{id: mia, type: mage, owner: self, hp: 6, mana: 8}]}
