game: patience
units:
  - {id: hearts_pile, type: home, suit: hearts, rank: 0}
  - {id: spades_pile, type: home, suit: spades, rank: 0}
  - {id: cell0, type: cell, free: 0}
  - {id: s5, type: card, suit: spades, rank: 5, base: cell0, free: 0}
  - {id: s7, type: card, suit: spades, rank: 7, base: s5, free: 0}
  - {id: s1, type: card, suit: spades, rank: 1, base: s7, free: 0}
  - {id: s3, type: card, suit: spades, rank: 3, base: s1, free: 1}
  - {id: cell1, type: cell, free: 0}
  - {id: s6, type: card, suit: spades, rank: 6, base: cell1, free: 0}
  - {id: h1, type: card, suit: hearts, rank: 1, base: s6, free: 0}
  - {id: h6, type: card, suit: hearts, rank: 6, base: h1, free: 0}
  - {id: h4, type: card, suit: hearts, rank: 4, base: h6, free: 1}
  - {id: cell2, type: cell, free: 0}
  - {id: h7, type: card, suit: hearts, rank: 7, base: cell2, free: 0}
  - {id: h5, type: card, suit: hearts, rank: 5, base: h7, free: 0}
  - {id: h3, type: card, suit: hearts, rank: 3, base: h5, free: 1}
  - {id: cell3, type: cell, free: 0}
  - {id: s4, type: card, suit: spades, rank: 4, base: cell3, free: 0}
  - {id: h2, type: card, suit: hearts, rank: 2, base: s4, free: 0}
  - {id: s2, type: card, suit: spades, rank: 2, base: h2, free: 1}
  - {id: cell4, type: cell, free: 1}
  - {id: cell5, type: cell, free: 1}
goal: (and (= (rank hearts_pile) 7) (= (rank spades_pile) 7))
