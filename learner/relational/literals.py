"""The true-or-false part of an event: what held before every success, and what changed."""

from drillmaster.kb.relations import Relation
from drillmaster.learner.relational.experience import Experience, Pattern, Uses
from drillmaster.learner.relational.joins import Witnesses


class Literals:
    def __init__(self, uses: Uses, experience: Experience, witnesses: Witnesses) -> None:
        self.uses, self.experience, self.witnesses = uses, experience, witnesses
        patterns, literal = list(uses.patterns), uses.literals.__getitem__
        always = frozenset.intersection(*(before for before, _, _ in patterns))
        self._before = frozenset[int]().union(*(before for before, _, _ in patterns))
        self._ever = self._before.union(*(after for _, after, _ in patterns))
        adds = _explanation(
            patterns, frozenset.intersection(*(p[1] for p in patterns)), True, always
        )
        deletes = _explanation(patterns, _deletable(patterns, self._before, adds), False, always)
        self.adds, self.deletes = list(map(literal, adds)), list(map(literal, deletes))
        self.needs = [literal(at) for at in sorted(always)]
        self.holds = [need for need in self.needs if need not in self.deletes]
        self.implied = self._implied()

    def preconditions(self, essential: set[Relation]) -> list[Relation]:
        """An implied one stays if it is `essential` at the same place in another command."""
        needs = [n for n in self.needs if n not in self.implied or self.placed(n) in essential]
        if not self.experience.schema.negations:
            return needs
        never = [each for at, each in enumerate(self.uses.literals) if at not in self._before]
        return needs + [("not", each) for each in never if self._is_possible(each)]

    def effects(self) -> list[Relation]:
        """A command that wipes facts off an entity, whether or not they hold, is taken to wipe
        those that were never seen with it too. That may lose a plan, but cannot make one invalid.
        """
        wiped = {each[1:] for each in self.deletes if each not in self.needs}
        unseen = [each for at, each in enumerate(self.uses.literals) if at not in self._ever]
        doubtful = [each for each in unseen if each[1:] in wiped and self._is_possible(each)]
        return [*self.adds, *(("not", each) for each in (*self.deletes, *doubtful))]

    def placed(self, literal: Relation) -> Relation:
        """The literal with each parameter's position for its name."""
        places = {p.variable: at for at, p in enumerate(self.uses.signature.parameters)}
        return tuple(places.get(word, word) for word in literal)

    def _is_possible(self, literal: Relation) -> bool:
        """Whether it has been seen together with each of the preconditions."""
        odd = len(set(literal)) < len(literal) or literal[0] not in self.experience.seen
        return not odd and all(self.witnesses.find([n], literal, True) for n in self.needs)

    def _implied(self) -> list[Relation]:
        """The preconditions that the others imply in every sampled state.

        What the command consumes stays. So does a fixed fact, since the next map may well break
        the pattern, unless it only mirrors another.
        """
        implied: list[Relation] = []
        for need in reversed(self.holds):
            others = [other for other in self.needs if other != need and other not in implied]
            if need[0] not in self.experience.changing:
                others = [
                    other for other in others if other[0] == need[0] and set(other) == set(need)
                ]
            if others and not self.witnesses.find(others, need, False):
                implied.append(need)
        return implied


def _fact(at: int, same: tuple[int, ...]) -> int:
    return same[at] if same else at


def _deletable(patterns: list[Pattern], seen: frozenset[int], adds: list[int]) -> frozenset[int]:
    """With repeated arguments, a fact that is deleted may be added again under another name."""
    survivors = {
        at
        for _, after, same in patterns
        for at in after
        if _fact(at, same) not in {_fact(add, same) for add in adds}
    }
    return seen - survivors - set(adds)


def _explanation(
    patterns: list[Pattern], allowed: frozenset[int], adding: bool, always: frozenset[int]
) -> list[int]:
    """The fewest of the allowed literals that account for every fact that came, or that went."""
    changes: set[frozenset[int]] = set()
    for before, after, same in patterns:
        changed = after - before if adding else before - after
        for fact in {_fact(at, same) for at in changed}:
            changes.add(frozenset(at for at in changed & allowed if _fact(at, same) == fact))
    left, chosen = changes - {frozenset()}, []
    while left:
        options = min(left, key=lambda names: (len(names), sorted(names)))
        best = max(
            sorted(options), key=lambda at: (sum(at in names for names in left), at in always)
        )
        chosen.append(best)
        left = {names for names in left if best not in names}
    return sorted(chosen)
