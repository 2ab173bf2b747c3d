"""Whole PDDL domains and problems, read as events, states and goals."""

from pathlib import Path

import pytest

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import axioms, definitions
from drillmaster.kb.errors import InputError
from drillmaster.kb.notation import expression, term_of
from drillmaster.kb.operators import operators
from drillmaster.kb.pddl.reading import read_domain, read_problem
from drillmaster.kb.pddl.signature import read_signature
from drillmaster.kb.syntax import formula

DOMAIN = """(define (domain Post) (:requirements :adl :derived-predicates :fluents)
  (:types box letter - item place) (:constants depot - place)
  (:predicates (in ?l - letter ?b - box) (at ?i - item ?p - place) (road ?p ?q - place)
               (empty ?b - box) (linked ?p ?q - place) (torn ?l - letter))
  (:functions (fuel) (total-cost) - number)
  (:derived (empty ?b - box) (not (exists (?l - letter) (in ?l ?b))))
  (:derived (linked ?p ?q - place) (road ?p ?q))
  (:derived (linked ?a ?b - place) (exists (?c - place) (and (road ?a ?c) (linked ?c ?b))))
  (:action Carry :parameters (?b - box ?p ?q - place)
    :precondition (and (at ?b ?p) (not (= ?p ?q)) (> (fuel) 0) (or (empty ?b) (= ?q depot)))
    :effect (and (not (at ?b ?p)) (at ?b ?q) (decrease (fuel) 1) (increase (total-cost) 2)
      (forall (?l - letter) (when (in ?l ?b) (probabilistic 1/4 (torn ?l)))))))"""
PROBLEM = """(define (problem one) (:domain post) (:objects B - box l - letter home - place)
  (:init (at b home) (not (torn l)) (= (fuel) 2.5))
  (:goal (forall (?l - letter ?b - box) (imply (in ?l ?b) (at ?b depot))))
  (:metric minimize (total-cost)))"""


def written(folder: Path, source: str, name: str = "domain.pddl") -> Path:
    (folder / name).write_text(source)
    return folder / name


def test_a_domain_is_read_with_its_bodies(tmp_path: Path) -> None:
    [(event, operator)] = operators(read_domain(written(tmp_path, DOMAIN)))
    assert expression(operator.condition) == formula(
        "(and (at ?b ?p) (not (= ?p ?q)) (> (fuel) 0) (or (empty ?b) (= ?q depot)))"
    )
    assert event.effects[2:] == formula(
        "((decrease (fuel) 1) (increase (total-cost) 2)"
        " (forall (?l - letter) (when (in ?l ?b) (probabilistic 0.25 (torn ?l)))))"
    )


def test_a_problem_is_a_state_and_a_goal(tmp_path: Path) -> None:
    schema = read_signature(written(tmp_path, DOMAIN))
    problem = read_problem(written(tmp_path, PROBLEM, "problem.pddl"), schema)
    assert list(problem.state.entities) == ["depot", "b", "l", "home"]
    assert problem.state.facts == {("at", "b", "home"): 1, ("fuel",): 2.5, ("total-cost",): 0}
    assert problem.goal == formula(
        "(forall (?l - letter) (forall (?b - box) (imply (in ?l ?b) (at ?b depot))))"
    )
    assert expression(term_of(problem.goal, schema)) == problem.goal
    assert problem.metric == ("total-cost",)


def test_axioms_are_definitions_unless_they_are_recursive(tmp_path: Path) -> None:
    schema = read_signature(written(tmp_path, DOMAIN))
    assert [p.name for p in schema.predicates if p.derived] == ["empty", "linked"]
    assert (list(definitions(schema)), list(axioms(schema))) == (["empty"], ["empty", "linked"])
    spelled = definitions(schema)["empty"].applied(t.Fluent("empty", (t.Var("?l"),)))
    assert expression(spelled) == formula("(not (exists (?empty.l - letter) (in ?empty.l ?l)))")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("(at ?b ?q)", "(at ?b ?z)", "line 11.*not declared"),
        ("(at ?b ?q)", "(att ?b ?q)", "did you mean at"),
        ("(at ?b ?q)", "(at ?b)", "takes 2"),
        ("(at ?b ?q)", "(empty ?b)", "derived"),
        ("(> (fuel) 0)", "(fuel)", "not a predicate"),
        ("(forall (?l - letter) (when", "(forall (?l \u2013 letter) (when", "dash"),
        ("1/4", "5/4", "a chance"),
    ],
)
def test_a_fault_in_a_body_matters_only_to_the_whole_domain(
    tmp_path: Path, old: str, new: str, said: str
) -> None:
    path = written(tmp_path, DOMAIN.replace(old, new))
    assert read_signature(path).game == "post"
    with pytest.raises(InputError, match=f"domain.pddl: .*{said}"):
        read_domain(path)
