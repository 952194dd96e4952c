"""Help as a person would write it. Typer's own shows Python's types."""

from collections.abc import Iterator
from typing import Any

from typer.core import TyperCommand, TyperGroup


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*(each.metavar or "" for each in _of_kind(self, ctx, "argument")), "[OPTIONS]"]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_start(self, ctx, formatter)
        arguments = _of_kind(self, ctx, "argument")
        _write_list(formatter, "Arguments", [(each.metavar, _meaning(each)) for each in arguments])
        _write_options(self, ctx, formatter)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_start(self, ctx, formatter)
        panels: dict[str, list[tuple[str, str]]] = {}
        for name, command in self.commands.items():
            summary = (command.help or "").partition("\n")[0]
            panels.setdefault(getattr(command, "rich_help_panel", ""), []).append((name, summary))
        for title, commands in panels.items():
            _write_list(formatter, title, commands)
        _write_options(self, ctx, formatter)
        formatter.write(f"\n{self.epilog}\n")


def _of_kind(command: Any, ctx: Any, kind: str) -> Iterator[Any]:
    return (each for each in command.get_params(ctx) if each.param_type_name == kind)


def _write_start(command: Any, ctx: Any, formatter: Any) -> None:
    command.format_usage(ctx, formatter)
    formatter.write_paragraph()
    formatter.write_text(command.help)


def _write_options(command: Any, ctx: Any, formatter: Any) -> None:
    options = _of_kind(command, ctx, "option")
    _write_list(formatter, "Options", [(_spelling(each), _meaning(each)) for each in options])


def _write_list(formatter: Any, title: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(title):
            formatter.write_dl(rows, col_max=26)


def _spelling(option: Any) -> str:
    """Of a switch, only the form that changes something."""
    names = option.secondary_opts if option.is_flag and option.default is True else option.opts
    value = "" if option.is_flag else f" {option.metavar}"
    return ", ".join(sorted(names, key=len)) + value


def _meaning(parameter: Any) -> str:
    sentences = [parameter.help or ""]
    if isinstance(parameter.show_default, str):
        sentences.append(f"Default: {parameter.show_default}.")
    elif parameter.default not in (None, True, False, ()) or type(parameter.default) is int:
        sentences.append(f"Default: {parameter.default}.")
    if parameter.required and parameter.param_type_name == "option":
        sentences.append("Required.")
    return " ".join(sentences).strip()
