"""What the RTS prior adds on the thesis's curriculum.  Run: python benchmarks/priors.py

Each way learns the five trials, and then plays every stage's map with one command.
"""

import tempfile
import time
from pathlib import Path

import yaml

import drillmaster
from drillmaster.curricula.curriculum import SHIPPED


def measure(trials, maps, priors):
    start = time.process_time()
    knowledge = drillmaster.learn(trials, priors=priors).knowledge
    took, executions = time.process_time() - start, sum(knowledge.executions.values())
    print(
        f"priors={priors}: {took:.1f} s; predicts {sum(knowledge.predicted.values())} of {executions}"
    )
    for name, path in maps.items():
        [outcome] = drillmaster.play(path, knowledge, priors=priors, max_commands=1)
        print(f"  {name}: {' '.join(outcome.commands)} {outcome.verdict}", flush=True)


if __name__ == "__main__":
    data = yaml.safe_load((SHIPPED / "thesis.yaml").read_text())
    stages = [stage | {"scenario": str(SHIPPED / stage["scenario"])} for stage in data["stages"]]
    with tempfile.TemporaryDirectory() as folder:
        trials = Path(folder, "trials.yaml")
        trials.write_text(yaml.safe_dump(data | {"stages": [s for s in stages if "test" not in s]}))
        for priors in (True, False):
            measure(trials, {stage["name"]: stage["scenario"] for stage in stages}, priors)
