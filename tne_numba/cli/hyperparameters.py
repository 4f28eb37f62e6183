"""An option for each hyper-parameter of the chosen model, made from its signature."""

from __future__ import annotations

import argparse
from contextlib import suppress
from typing import Any

from tne_numba.errors import InputError
from tne_numba.registry import MODELS, model_class

# Short names, which every command that trains shows in its help.
SHORT = {
    "n_components": ("--dim", "N", "the embedding dimension"),
    "n_epochs": ("--epochs", "N", "passes over the data (default: suited to its size)"),
    "snapshots": ("--snapshots", "10|30D|month", "for snapshot models: a count, span or unit"),
    "random_state": ("--seed", "N", "the seed (default: fixed, so that a rerun repeats)"),
    "n_jobs": ("--threads", "N", "threads (default: one a core); the result is the same"),
}
_WORDS = {"true": True, "false": False, "none": None}


class Setting(argparse.Action):
    """Collects a hyper-parameter in the dictionary `args.settings`."""

    def __call__(self, parser: Any, args: Any, text: Any, option: str | None = None) -> None:
        args.settings = {**args.settings, self.dest: parse_value(text)}


def parse_value(text: str) -> Any:
    """A number, true, false, none, a tuple of such with commas between, or else the text."""
    if "," in text:
        return tuple(parse_value(part.strip()) for part in text.split(",") if part.strip())
    for kind in (int, float):
        with suppress(ValueError):
            return kind(text)
    return _WORDS.get(text.lower(), text)


def option_name(parameter: str) -> str:
    """The option that sets a parameter."""
    return SHORT[parameter][0] if parameter in SHORT else _long(parameter)


def add_setting(group: Any, option: str, parameter: str, metavar: str, about: str) -> None:
    """Add an option that sets one hyper-parameter."""
    group.add_argument(
        option,
        action=Setting,
        dest=parameter,
        default=argparse.SUPPRESS,
        metavar=metavar,
        help=about,
    )


def add_hyperparameters(parser: argparse.ArgumentParser, argv: list[str]) -> None:
    """Give a command that trains the options of the models that `argv` chooses."""
    if parser.get_default("settings") is None:
        return
    names = _chosen(argv)
    if not names and not {"-h", "--help"} & set(argv):  # plain help imports no model
        default = parser.get_default("model") or []
        names = [default] if isinstance(default, str) else default
    for name in names:
        group = parser.add_argument_group(f"hyper-parameters of {name}")
        for parameter, value in model_class(name)().get_params(deep=False).items():
            about = f"default: {value}".replace("%", "%%")
            if parameter in SHORT:
                about = f"the same as {option_name(parameter)}; {about}"
            if parameter != "verbose":
                with suppress(argparse.ArgumentError):  # the option is there already
                    add_setting(group, _long(parameter), parameter, _metavar(value), about)


def unknown_option(
    parser: argparse.ArgumentParser, args: argparse.Namespace, word: str
) -> InputError:
    """The error for a word that the command could not place."""
    word = word.partition("=")[0]
    model = getattr(args, "model", None)
    if "settings" in args and model and word.startswith("--"):
        name = model if isinstance(model, str) else model[0]
        return InputError(f"{name} has no option {word}; see {parser.prog} --model {name} --help")
    return InputError(f"unexpected {word}; see {parser.prog} --help")


def _chosen(argv: list[str]) -> list[str]:
    """The known models named after `--model`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--model", nargs="*", action="extend", default=[])
    words = ",".join(parser.parse_known_args(argv)[0].model).lower().split(",")
    return [word for word in dict.fromkeys(words) if word in MODELS]


def _long(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def _metavar(default: Any) -> str:
    return "true|false" if isinstance(default, bool) else "VALUE"
