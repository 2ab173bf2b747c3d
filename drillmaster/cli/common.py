"""The application, and the options that its commands share."""

import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option
from typer.core import TyperGroup

import drillmaster
from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Value

NOT_ACHIEVED, BAD_INPUT, GAME_FAILED = 1, 2, 3

SECTIONS = {
    "Start": ("demo", "new", "check"),
    "Learn": ("learn", "explore", "watch", "forget"),
    "Read what was learned": ("show", "report", "explain", "diff", "gaps", "export"),
    "Plan and play": ("plan", "play", "do"),
    "Measure": ("evaluate", "tournament", "tactics", "maps"),
    "Connect a game": ("agent",),
}


class Sections(TyperGroup):
    """Lists the commands by what a user is doing."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in SECTIONS.items():
            with formatter.section(title):
                helps = (
                    (name, self.commands[name].help) for name in names if name in self.commands
                )
                formatter.write_dl([(f"{name:<10}", text) for name, text in helps])


app = typer.Typer(
    cls=Sections,
    help="Learns what a game's commands do, and plans with them on new maps.",
    epilog="Exit status: 0 done, 1 goal not achieved or no plan, 2 bad input, 3 the game failed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
agent = typer.Typer(
    help="Check a game's agent, or serve it by hand.", no_args_is_help=True, rich_markup_mode=None
)
app.add_typer(agent, name="agent")

Maps = Annotated[list[str], Argument(metavar="MAP...", help="Scenario files, or PDDL problems.")]
Kb = Annotated[Path, Option("--kb", metavar="FILE", help="The knowledge base.")]
Goal = Annotated[str | None, Option(metavar="RELATION", help="Replaces the map's goal.")]
Json = Annotated[bool, Option("--json", help="Print only JSON.")]
Seed = Annotated[int, Option(help="Seeds everything that is left to chance.")]
Connect = Annotated[
    str | None,
    Option("--connect", "--agent", metavar="HOST:PORT|module:Class", help="Use this agent."),
]
Simulate = Annotated[
    Path | None,
    Option(metavar="DOMAIN.pddl", help="This domain is the game, and the maps are its problems."),
]
Timeout = Annotated[
    float, Option(min=0.01, max=86400, help="Seconds to wait for the agent's reply.")
]
Jobs = Annotated[
    int | None,
    Option(min=1, max=1024, help="Processes; by default, all cores if there is enough to do."),
]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to do the work.")]
MaxCommands = Annotated[int, Option(min=1, help="The most commands to give on a map.")]
Priors = Annotated[bool, Option(help="Use what is built in about the game's genre.")]
Record = Annotated[Path | None, Option(metavar="OUT.jsonl", help="Write the traces, for `watch`.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting for every map.")
]
Selector = Annotated[str, Option(metavar="learned|thesis|random", help="How to choose a command.")]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print("drillmaster", drillmaster.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def settings_of(pairs: list[str] | None) -> dict[str, Value]:
    from drillmaster.kb.syntax import number_or_name

    if bare := next((pair for pair in pairs or () if "=" not in pair), None):
        raise InputError(f"--set {bare} has no value; write --set KEY=VALUE")
    return {key: number_or_name(value) for key, _, value in (s.partition("=") for s in pairs or ())}


def finish(achieved: bool) -> None:
    raise typer.Exit(0 if achieved else NOT_ACHIEVED)


Jars = Annotated[
    list[Path] | None,
    Option("--jar", exists=True, dir_okay=False, help="A jar with microRTS bots of your own."),
]


def name_jars(jars: list[Path] | None) -> None:
    """The game's process inherits them, so that no path travels over the socket."""
    if jars:
        os.environ["DRILLMASTER_MICRORTS_JARS"] = os.pathsep.join(map(os.path.abspath, jars))
