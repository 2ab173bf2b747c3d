game: patience
units:
  - {id: hearts_pile, type: home, suit: hearts, rank: 0}
  - {id: spades_pile, type: home, suit: spades, rank: 0}
  - {id: cell0, type: cell, free: 0}
  - {id: s2, type: card, suit: spades, rank: 2, base: cell0, free: 0}
  - {id: h2, type: card, suit: hearts, rank: 2, base: s2, free: 0}
  - {id: s4, type: card, suit: spades, rank: 4, base: h2, free: 1}
  - {id: cell1, type: cell, free: 0}
  - {id: h4, type: card, suit: hearts, rank: 4, base: cell1, free: 0}
  - {id: h3, type: card, suit: hearts, rank: 3, base: h4, free: 0}
  - {id: h1, type: card, suit: hearts, rank: 1, base: h3, free: 1}
  - {id: cell2, type: cell, free: 0}
  - {id: s1, type: card, suit: spades, rank: 1, base: cell2, free: 0}
  - {id: s3, type: card, suit: spades, rank: 3, base: s1, free: 1}
  - {id: cell3, type: cell, free: 1}
  - {id: cell4, type: cell, free: 1}
goal: (and (= (rank hearts_pile) 4) (= (rank spades_pile) 4))
