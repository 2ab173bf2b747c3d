"""A knowledge base for a benchmark that was given none."""

import time

import drillmaster


def learned(curriculum, folder):
    start, kb = time.perf_counter(), folder / f"{curriculum}.kb"
    lesson = drillmaster.learn(curriculum, kb)
    print(f"learned from {lesson.executions} steps in {time.perf_counter() - start:.0f} s")
    return kb
