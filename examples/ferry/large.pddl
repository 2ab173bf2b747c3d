(define (problem large) (:domain ferry) (:objects van cab bus - car a b c d - place)
  (:init (at van d) (at cab c) (at bus b) (moored a) (empty) (route a b) (route b c) (route c d) (route d a))
  (:goal (and (at van c) (at cab b) (at bus a))))
