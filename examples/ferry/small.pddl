(define (problem small) (:domain ferry) (:objects van cab - car a b c - place)
  (:init (at van b) (at cab c) (moored a) (empty) (route a b) (route b c) (route c a) (route b a))
  (:goal (and (at van a) (at cab b))))
