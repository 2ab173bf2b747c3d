game: logistics
commands: [(drive nippy ely), (drive nippy york), (drive nippy hull), (drive nippy bath),
           (drive hefty ely), (drive hefty york), (drive hefty hull), (drive hefty bath),
           (load nippy tea), (load nippy jam), (load nippy ink), (load nippy ely),
           (load hefty tea), (load hefty jam), (load hefty ink), (load hefty wax),
           (unload nippy tea), (unload nippy jam), (unload hefty tea), (unload hefty jam),
           (drive nippy tea), (drive tea york)]
stages:
  - name: Empty trucks
    scenario:
      units:
        - &ely {id: ely, type: town}
        - &york {id: york, type: town}
        - &hull {id: hull, type: town}
        - &bath {id: bath, type: town}
        - &a1 {id: a1, type: road, start: ely, end: york}
        - &a2 {id: a2, type: road, start: york, end: hull}
        - &a3 {id: a3, type: road, start: bath, end: ely}
        - &nippy {id: nippy, type: van, at: ely}
        - &hefty {id: hefty, type: lorry, at: york}
        - {id: tea, type: package, at: ely}
        - &jam {id: jam, type: package, at: york}
        - &ink {id: ink, type: package, at: ely}
        - &wax {id: wax, type: package, at: york}
  - name: A package in each
    scenario:
      units: [*ely, *york, *hull, *bath, *a1, *a2, *a3, *nippy, *hefty, *ink, *wax,
              {id: tea, type: package, at: ely, inside: nippy},
              &jam_aboard {id: jam, type: package, at: york, inside: hefty}]
  - name: Two in the lorry, with the van beside it
    scenario:
      units: [*ely, *york, *hull, *bath, *a1, *a2, *a3, *hefty, *ink, *wax, *jam_aboard,
              {id: nippy, type: van, at: york},
              &tea_aboard {id: tea, type: package, at: york, inside: hefty}]
  - name: A full lorry
    scenario:
      units: [*ely, *york, *hull, *bath, *a1, *a2, *a3, *hefty, *wax, *jam_aboard, *tea_aboard,
              {id: nippy, type: van, at: hull}, {id: ink, type: package, at: york, inside: hefty}]
  - name: Other roads
    scenario:
      units: [*ely, *york, *hull, *bath, *ink, *wax,
              {id: b1, type: road, start: hull, end: ely}, {id: b2, type: road, start: bath, end: hull},
              {id: b3, type: road, start: york, end: bath},
              {id: nippy, type: van, at: bath}, {id: hefty, type: lorry, at: ely},
              {id: jam, type: package, at: bath, inside: nippy}, {id: tea, type: package, at: bath}]
