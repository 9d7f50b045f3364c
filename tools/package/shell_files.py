"""Generates man pages and shell completions from the programs' own option definitions.

Usage: shell_files.py SHARE_DIRECTORY PROGRAM...
"""

import json
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Option:
    """An option or a positional argument, as config/command_line.h describes it."""

    name: str
    help: str
    group: str
    type: str  # CLI11's type name, then each validator's description after a colon. Empty for a flag.
    default: str
    required: bool
    repeated: bool

    @property
    def is_positional(self) -> bool:
        return not self.name.startswith("-")

    @property
    def choices(self) -> list[str]:
        match = re.search(r"\{(.*)\}", self.type)
        return match[1].split(",") if match else []

    @property
    def value_name(self) -> str:
        return "|".join(self.choices) or re.split(r":(?=[a-z]|U?INT |FLOAT |NONNEGATIVE|POSITIVE)", self.type)[0]


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]  # The program's name, then each subcommand's.
    help: str
    options: list[Option]
    positionals: list[Option]
    subcommands: list[Command]

    def walk(self) -> Iterator[Command]:
        yield self
        for subcommand in self.subcommands:
            yield from subcommand.walk()


def parse_command(description: dict[str, Any], parent: Command | None = None) -> Command:
    arguments = [Option(**option) for option in description["options"]]
    options = [option for option in arguments if not option.is_positional]
    if parent and description["inherits_options"]:
        own_names = {option.name for option in options}
        options += [option for option in parent.options if option.name not in own_names]
    words = (*(parent.words if parent else ()), description["name"])
    positionals = [option for option in arguments if option.is_positional]
    command = Command(words, description["help"].rstrip("."), options, positionals, [])
    command.subcommands.extend(parse_command(subcommand, command) for subcommand in description["commands"])
    return command


def escape_roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq").replace("`", r"\(ga")
    return r"\&" + "".join(character if character.isascii() else rf"\[u{ord(character):04X}]" for character in text)


def format_roff_option(option: Option) -> str:
    if option.is_positional:
        return rf"\fI{escape_roff(option.name)}\fR" + ("..." if option.repeated else "")
    value = rf" \fI{escape_roff(option.value_name)}\fR" if option.type else ""
    return rf"\fB{escape_roff(option.name)}\fR{value}"


def format_man_page(command: Command, version: str) -> str:
    title = "-".join(command.words)
    synopsis = [rf"\fB{escape_roff(' '.join(command.words))}\fR"]
    synopsis += [format_roff_option(option) for option in command.options if option.required]
    synopsis.append(r"[\fIOPTIONS\fR]")
    for option in command.positionals:
        synopsis.append(format_roff_option(option) if option.required else f"[{format_roff_option(option)}]")
    if command.subcommands:
        synopsis.append(r"\fICOMMAND\fR")
    lines = [f'.TH {title.upper()} 1 "" "eitd {version}" "eitd manual"', ".nh", ".ad l"]
    lines += [".SH NAME", rf"{title} \- {escape_roff(command.help)}", ".SH SYNOPSIS", " ".join(synopsis)]

    sections: dict[str, list[str]] = {}
    for option in command.positionals + command.options:
        heading = "ARGUMENTS" if option.is_positional else option.group.upper()
        default = f" (default: {option.default})" if option.default and option.type else ""
        sections.setdefault(heading, []).extend([".TP", format_roff_option(option), escape_roff(option.help + default)])
    for subcommand in command.subcommands:
        entry = [".TP", f".B {escape_roff(subcommand.words[-1])}", escape_roff(subcommand.help)]
        sections.setdefault("COMMANDS", []).extend(entry)
    for heading, entries in sections.items():
        lines += [f".SH {heading}", *entries]

    related = [subcommand.words for subcommand in command.subcommands] or [command.words[:-1]]
    lines += [".SH SEE ALSO", *(f".BR {'-'.join(words)} (1)," for words in related if words)]
    lines.append(escape_roff("the manual in /opt/eitd/docs, or in docs/ of the archive."))
    return "\n".join(lines) + "\n"


def format_bash_completion(program: Command) -> str:
    """Where COMPREPLY stays empty, `-o default` completes file names."""
    subcommand_paths = "|".join(shlex.quote(" ".join(command.words)) for command in program.walk())
    cases = []
    for command in program.walk():
        path = " ".join(command.words)
        for option in command.options:
            if option.type:
                cases.append(
                    f"{shlex.quote(f'{path}:{option.name}')}) words={shlex.quote(' '.join(option.choices))} ;;"
                )
        names = " ".join(option.name for option in command.options)
        subcommands = " ".join(subcommand.words[-1] for subcommand in command.subcommands)
        cases.append(f"'{path}:'*) [[ $2 == -* ]] && words='{names}' || words='{subcommands}' ;;")
    name = program.words[0]
    case_lines = "\n    ".join(cases)
    return f"""_{name}() {{
  local command={name} word words
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case "$command $word" in {subcommand_paths}) command+=" $word" ;; esac
  done
  case "$command:$3" in
    {case_lines}
  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _{name} {name}
"""


def format_zsh_function(command: Command) -> str:
    name = "_" + "_".join(command.words)
    specifications = []
    for option in command.options:
        description = re.sub(r"([][:\\])", r"\\\1", option.help)
        action = f"({' '.join(option.choices)})" if option.choices else "_files"
        specifications.append(f"*{option.name}[{description}]" + (f":value:{action}" if option.type else ""))
    if command.subcommands:
        entries = " ".join(shlex.quote(f"{each.words[-1]}:{each.help}") for each in command.subcommands)
        specifications += ["1: :->command", "*:: :->arguments"]
        dispatch = f"""
  local -a subcommands=({entries})
  case $state in
    command) _describe command subcommands ;;
    arguments) (( $+functions[{name}_$line[1]] )) && {name}_$line[1] ;;
  esac"""
    else:
        specifications += ["*:file:_files"] if command.positionals else []
        dispatch = ""
    arguments = " \\\n    ".join(map(shlex.quote, specifications))
    return f"{name}() {{\n  local context state state_descr line\n  _arguments {arguments}{dispatch}\n}}\n"


def format_zsh_completion(program: Command) -> str:
    name = program.words[0]
    return f'#compdef {name}\n{"".join(map(format_zsh_function, program.walk()))}_{name} "$@"\n'


def format_fish_completion(program: Command) -> str:
    lines = []
    for command in program.walk():
        conditions = [f"__fish_seen_subcommand_from {word}" for word in command.words[1:]]
        if command.subcommands:
            conditions.append(f"not __fish_seen_subcommand_from {' '.join(c.words[-1] for c in command.subcommands)}")
        if len(command.words) == 2:
            # A nested command can have the same name, as `fmt reconstruct` has.
            parents = [other.words[-1] for other in program.subcommands if other.subcommands and other != command]
            conditions += [f"not __fish_seen_subcommand_from {parent}" for parent in parents]
        prefix = ["complete", "-c", program.words[0], *(word for each in conditions for word in ("-n", each))]
        lines += [[*prefix, "-f", "-a", each.words[-1], "-d", each.help] for each in command.subcommands]
        for option in command.options:
            value = ["-x", "-a", " ".join(option.choices)] if option.choices else ["-r"] if option.type else []
            lines.append([*prefix, "-l", option.name.removeprefix("--"), *value, "-d", option.help])
    return "".join(shlex.join(line) + "\n" for line in lines)


def write_shell_files(share_directory: Path, executable: str) -> None:
    program = parse_command(json.loads(subprocess.check_output([executable, "--help-json"])))
    version = subprocess.check_output([executable, "--version"], text=True).split()[-1]
    name = program.words[0]
    files = {f"man/man1/{'-'.join(command.words)}.1": format_man_page(command, version) for command in program.walk()}
    files[f"bash-completion/completions/{name}"] = format_bash_completion(program)
    files[f"zsh/vendor-completions/_{name}"] = format_zsh_completion(program)
    files[f"fish/vendor_completions.d/{name}.fish"] = format_fish_completion(program)
    for relative_path, text in files.items():
        path = share_directory / relative_path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        write_shell_files(Path(sys.argv[1]), argument)
