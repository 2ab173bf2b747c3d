game: lake
rows: SFFF FHFH FFFH HFFG
goal: (won)
