game: locksmith
units:
  - {id: birch, type: tree}
  - {id: cliff, type: vein}
  - {id: vault, type: door}
goal: (open vault)
