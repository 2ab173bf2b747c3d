game: lamps
commands: [(flip jo s1), (flip jo s2), (flip jo s3), (mend jo main), (mend jo side)]
stages:
  - name: All dark
    scenario:
      facts: &wires [(wired s1 a), (wired s2 a), (wired s2 b), (wired s3 b), (wired s3 c)]
      units:
        - &jo {id: jo, type: janitor}
        - &main {id: main, type: fuse}
        - &side {id: side, type: fuse}
        - &s1 {id: s1, type: switch, circuit: main}
        - &s2 {id: s2, type: switch, circuit: main}
        - &s3 {id: s3, type: switch, circuit: side}
        - &a {id: a, type: lamp}
        - &b {id: b, type: lamp}
        - &c {id: c, type: lamp}
  - name: All lit
    scenario:
      resources: {spares: 1}
      facts: *wires
      units: [*jo, *main, *side, *s1, *s2, *s3, &A {id: a, type: lamp, lit: true},
              &B {id: b, type: lamp, lit: true}, &C {id: c, type: lamp, lit: true}]
  - name: Some lit
    scenario: {resources: {spares: 2}, facts: *wires, units: [*jo, *main, *side, *s1, *s2, *s3, *a, *B, *c]}
  - name: The main fuse has blown
    scenario:
      resources: {spares: 1}
      facts: *wires
      units: [*jo, &MAIN {id: main, type: fuse, blown: true}, *side, *s1, *s2, *s3, *A, *b, *C]
  - name: The side fuse has blown, and no spare
    scenario:
      facts: *wires
      units: [*jo, *main, &SIDE {id: side, type: fuse, blown: true}, *s1, *s2, *s3, *A, *b, *c]
  - name: Both have blown
    scenario: {resources: {spares: 3}, facts: *wires, units: [*jo, *MAIN, *SIDE, *s1, *s2, *s3, *a, *B, *C]}
  - name: Rewired
    scenario:
      facts: [(wired s1 a), (wired s1 b), (wired s1 c), (wired s2 c), (wired s3 a)]
      units: [*jo, *main, *side, *s1, *s2, *s3, *A, *b, *C]
