"""The regions that quote what gputime prints for a committed recording."""

import shlex

from figure_sources import DataError, Sources

COMMAND = "gputime "
SAMPLE_TABLE = "Kernel × method"
SAMPLE_KERNELS = ("empty", "spin_10us", "fill_direct", "scale", "lattice_serial")


def fenced(text: str) -> str:
    return f"```text\n{text}\n```"


def sample_run(sources: Sources) -> str:
    """The report's heading, a few rows of its table of kernels, and its verdict."""
    lines = sources.text("report", ["healthy/quick-1"]).rstrip().splitlines()
    first_words = [line.strip().partition(" ")[0] for line in lines]
    try:
        heading = lines[: lines.index("") + 1]
        title = lines.index(SAMPLE_TABLE)
        rows = [lines[first_words.index(kernel, title)] for kernel in SAMPLE_KERNELS]
    except ValueError as error:
        raise DataError(f"the report has no table of {', '.join(SAMPLE_KERNELS)}") from error
    return fenced("\n".join([*heading, *lines[title : title + 2], *rows, "...", lines[-1]]))


def paragraphs_with(phrases: list[str], output: str) -> list[str]:
    """For each phrase in turn, the next paragraph that has it. "..." marks what is left out."""
    paragraphs = output.split("\n\n")
    chosen: list[str] = []
    start = 0
    for phrase in phrases:
        places = [at for at in range(start, len(paragraphs)) if phrase in paragraphs[at]]
        # The page explains this paragraph, so a new recording that lacks it must not go unnoticed.
        if not places:
            raise DataError(f'the output has no further paragraph with "{phrase}"')
        if places[0] > start:
            chosen.append("...")
        chosen.append(paragraphs[places[0]])
        start = places[0] + 1
    return [*chosen, "..."] if start < len(paragraphs) else chosen


def command_output(name: str, sources: Sources) -> str:
    """`name` is "gputime ARGUMENTS", then "| PHRASE" for each paragraph to keep, if not all."""
    command, *phrases = (part.strip() for part in name.split("|"))
    output = sources.output_of(sources.gputime, *shlex.split(command)[1:]).rstrip()
    shown = "\n\n".join(paragraphs_with(phrases, output)) if phrases else output
    return fenced(f"$ {command}\n{shown}")
