"""The workflows' options on a command line, and back."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields

from caprig.cap.workflows.options import OPTIONS, Option, WorkflowOptions, flag_of


def add_option(parser: ArgumentParser, name: str, option: Option | None = None) -> None:
    option = option or OPTIONS[name]
    if option.is_flag:
        parser.add_argument(flag_of(name), action="store_true", help=option.help)
    else:
        parser.add_argument(
            flag_of(name),
            type=option.read,
            choices=option.choices or None,
            default=option.default,
            metavar=option.metavar,
            help=option.help,
        )


def options_of(arguments: Namespace) -> WorkflowOptions:
    given = ((own.name, vars(arguments).get(own.name)) for own in fields(WorkflowOptions))
    return WorkflowOptions(**{name: value for name, value in given if value is not None})
