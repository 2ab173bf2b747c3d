"""Results as JSON, for programs."""

from typing import Any

from drillmaster.kb.events import WORLD, Event, Knowledge
from drillmaster.kb.relations import text
from drillmaster.kb.schema import Schema
from drillmaster.planner.plan import Plan, Prediction, Step
from drillmaster.priors.genres import is_rts
from drillmaster.priors.rts.provenance import detects_effect, offers_quantity
from drillmaster.results import Difference, Explanation, Exploration, Lesson, Outcome, Viewing

Json = dict[str, Any]


def lesson_json(lesson: Lesson) -> Json:
    return {
        "executions": lesson.executions,
        "resumed": lesson.resumed,
        "replaced": lesson.replaced,
        "set_aside": lesson.set_aside,
        "stages": lesson.stages,
        "events": len(lesson.knowledge.events),
        "commands": _predictions(lesson.knowledge),
    }


def viewing_json(viewing: Viewing) -> Json:
    return {
        "executions": viewing.executions,
        "skipped": viewing.skipped,
        "commands": _predictions(viewing.knowledge),
    }


def exploration_json(found: Exploration) -> Json:
    return {
        "executions": found.executions,
        "loads": found.loads,
        "sure": found.sure,
        "commands": _predictions(found.knowledge),
    }


def _predictions(knowledge: Knowledge) -> Json:
    return {name: _prediction(knowledge, name) for name in knowledge.executions}


def _prediction(knowledge: Knowledge, name: str) -> Json:
    executions, predicted = knowledge.executions.get(name, 0), knowledge.predicted.get(name)
    share = None if predicted is None else predicted / executions
    return {"executions": executions, "predicted": predicted, "predicted_share": share}


def knowledge_json(knowledge: Knowledge, names: list[str]) -> Json:
    commands = {
        name: {
            "parameters": [p.variable for p in knowledge.schema.command[name].parameters],
            **_prediction(knowledge, name),
            "events": [
                _event(event) | _provenance(event, knowledge.schema)
                for event in knowledge.by_command[name]
            ],
        }
        for name in names
        if name != WORLD
    }
    world = [
        _event(event) | _provenance(event, knowledge.schema)
        for event in knowledge.world
        if WORLD in names
    ]
    shares = [{"striker": a, "victim": b, "share": s} for (a, b), s in knowledge.shares.items()]
    prior = "rts" if is_rts(knowledge.schema) else None
    return {
        "game": knowledge.schema.game,
        "prior": prior,
        "commands": commands,
        "world": world,
        "shares": shares,
        "laws": [
            {"name": law.name, "about": law.about, "value": law.value, "seen": law.seen}
            for law in knowledge.laws
        ],
    }


def _provenance(event: Event, schema: Schema) -> Json:
    parts = {
        "preconditions": [offers_quantity(p.quantity, schema) for p in event.preconditions],
        "effects": [
            detects_effect(e, event, schema) for e in (*event.effects, *event.side_effects)
        ],
        "duration": offers_quantity(event.duration, schema),
    }
    return {"from_prior": parts}


def explanations_json(explanations: list[Explanation]) -> Json:
    def checks(explanation: Explanation) -> list[Json]:
        return [
            vars(check) | {"precondition": str(check.precondition)} for check in explanation.checks
        ]

    return {
        "events": [
            _event(e.event) | {"chance": e.chance, "checks": checks(e)} for e in explanations
        ]
    }


def differences_json(differences: list[Difference]) -> Json:
    rows = [
        {"command": d.command, "old": d.old and _event(d.old), "new": d.new and _event(d.new)}
        for d in differences
    ]
    return {"differences": rows}


def _event(event: Event) -> Json:
    return {
        "success": event.success,
        "probability": event.probability,
        "formula": None if event.formula is None else text(event.formula),
        "matched": event.matched if event.tried else None,
        "tried": event.tried or None,
        "preconditions": [str(precondition) for precondition in event.preconditions],
        "spreads": [precondition.spread for precondition in event.preconditions],
        "confirmed": [precondition.confirmed for precondition in event.preconditions],
        "effects": [text(effect) for effect in (*event.effects, *event.side_effects)],
        "holds": [text(hold) for hold in event.holds],
        "prevents": [text(effect) for effect in event.prevents],
        "entities": dict(event.entities),
        "duration": text(event.duration) if event.success and event.command != WORLD else None,
        "evidence": event.evidence,
    }


def plan_json(plan: Plan) -> Json:
    return {
        "status": plan.status,
        "probability": round(plan.probability, 4),
        "frames": round(plan.frames),
        "missing": plan.missing and text(plan.missing),
        "steps": [_step(plan, number, step) for number, step in enumerate(plan.steps, 1)],
        "links": [
            {"from": k.source, "relation": text(k.relation), "to": k.target} for k in plan.links
        ],
    }


def _step(plan: Plan, number: int, step: Step) -> Json:
    return {
        "id": number,
        "command": text(step.command),
        "with": [text(command) for command in step.helpers],
        "makes": step.made,
        "for": text(step.purpose),
        "after": plan.before(number),
        "probability": round(step.probability, 4),
        "frames": round(step.frames),
        "reason": step.reason,
        "outside_experience": step.novelties,
        "rejected": [
            {"command": text(r.command), "probability": round(r.probability, 4), "reason": r.reason}
            for r in step.rejected
        ],
    }


def outcome_json(outcome: Outcome) -> Json:
    return {
        "map": outcome.map,
        "seed": outcome.seed,
        "achieved": outcome.achieved,
        "commands": outcome.commands,
        "frames": outcome.frames,
        "verdict": outcome.verdict,
        "result": outcome.result,
        "reached": outcome.reached,
        "repairs": [{"frame": r.frame, "cause": r.cause} for r in outcome.revisions[1:]],
        "entities": list(outcome.after.values()),
    }


def prediction_json(prediction: Prediction) -> Json:
    changes = {text(fluent): value for fluent, value in prediction.changes.items()}
    return {"probability": prediction.probability, "changes": changes}
