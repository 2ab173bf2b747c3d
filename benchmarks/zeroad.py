"""The zeroad curriculum on the real game, then fresh maps.  Run: python benchmarks/zeroad.py"""

import time

import drillmaster

began = time.perf_counter()
lesson = drillmaster.learn("zeroad")
print(f"{lesson.executions} executions in {time.perf_counter() - began:.0f} s")
for stage in lesson.stages:
    print(
        stage.name, [(attempt.command, attempt.achieved) for attempt in stage.attempts], flush=True
    )
result = drillmaster.evaluate("zeroad", lesson.knowledge, maps=180, seed=100)
print(
    f"{result.solvable} of {result.maps} maps are solvable; the commands differ on {result.differing}"
)
for score in result.scores:
    print(score.method, score.success)
