"""The commands, their flags and their help. Nothing heavy loads here."""

import argparse
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any, NoReturn

from lsmm import __version__
from lsmm._support.suggestions import suggestion
from lsmm.cli.messages import flag
from lsmm.datasets.options import LABELLED_ROW_OPTIONS, NEW_ROW_OPTIONS, READER_OPTIONS
from lsmm.errors import InputError
from lsmm.registry import ENTRIES

DEFAULT_METHOD = "AutoLSMM"
COMPARED_BY_DEFAULT = ("BR-KNN", "ML-KNN", "ML-KNN-LSMM-CL", DEFAULT_METHOD)

_COMMANDS = {
    "describe": (
        "Show what a data set or a saved model holds.",
        ["describe news.xlsx --tags topics --text headline", "describe scene.arff", "describe news.lsmm"],
    ),
    "evaluate": (
        "Compare methods by cross-validation.",
        [
            "evaluate news.xlsx --tags topics --text headline",
            "evaluate songs.csv --labels 'mood_*' --methods ML-KNN,ML-KNN-LSMM-SE -o folds.csv",
        ],
    ),
    "fit": (
        "Train on all rows and save the model.",
        [
            "fit news.xlsx --tags topics --text headline -o news.lsmm",
            "fit songs.csv --labels -6 --method BR-KNN-LSMM-SE --set lambda1=100 -o songs.lsmm",
        ],
    ),
    "predict": (
        "Predict the labels and scores of new rows.",
        [
            "predict news.lsmm today.csv",
            "predict news.lsmm today.xlsx --threshold precision=0.8 -o tagged.xlsx",
            "predict news.lsmm today.csv --keep headline --review -o to_check.xlsx",
            "predict news.lsmm today.csv --top 3 --best 10",
        ],
    ),
    "score": (
        "Score a saved model on labelled rows.",
        ["score news.lsmm checked.csv", "score news.lsmm checked.csv --threshold precision=0.8 --html scores.html"],
    ),
    "audit": (
        "Rank the rows whose tags may be wrong or missing.",
        [
            "audit news.xlsx --tags topics --text headline",
            "audit songs.csv --labels 'mood_*' --top 100 -o suspects.xlsx",
        ],
    ),
    "explain": (
        "Show the training rows and words behind a score.",
        ["explain news.lsmm today.csv --row N-17", "explain news.lsmm today.csv --label sport --top 3 -o why.csv"],
    ),
    "init": ("Write a config.yaml to edit, for `lsmm run`.", ["init"]),
    "run": (
        "Run the Snakemake workflow in the current folder.",
        ["run --cores 2", "run --dry-run", "run --cores 2 --configfile other.yaml"],
    ),
}
_PLACEHOLDERS = {
    "sheet": "SHEET",
    "tag_separator": "MARK",
    "decimal": "MARK",
    "encoding": "NAME",
    **dict.fromkeys(("label_names", "label_file", "label_descriptions"), "FILE"),
}
_DATA_HELP = (
    "A CSV, TSV, Excel, Parquet, JSON Lines, fastText, ARFF, MAT, NPY, NPZ or LIBSVM file. "
    "The rows of several files are stacked."
)
_READING = {
    **dict.fromkeys(("describe", "evaluate", "fit", "audit"), tuple(READER_OPTIONS)),
    **dict.fromkeys(("predict", "explain"), NEW_ROW_OPTIONS),
    "score": LABELLED_ROW_OPTIONS,
}
_RULES = "hamming_loss, macro_f1, micro_f1, a number, or a target such as precision=0.8 or recall=0.9"
_FITTED_RULE = "micro_f1 for AutoLSMM, else the method's own"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message.rstrip('.')}. See `{self.prog} --help`.")


def parse(argv: list[str]) -> argparse.Namespace:
    if argv[:1] == ["run"] and argv[1:] not in (["-h"], ["--help"]):
        return argparse.Namespace(command="run", snakemake=argv[1:])
    if argv and not argv[0].startswith("-") and argv[0] not in _COMMANDS:
        raise InputError(f"There is no command {argv[0]!r}. {suggestion(argv[0], _COMMANDS)}")
    parser, commands = build_parser()
    if not argv:
        parser.error(f"Give a command: {', '.join(_COMMANDS)}")
    arguments, extra = parser.parse_known_args(argv)
    if extra:
        command = commands.get(arguments.command, parser)
        unknown = next((each.partition("=")[0] for each in extra if each.startswith("-")), None)
        if unknown:
            close = get_close_matches(unknown, command._option_string_actions, n=1, cutoff=0.75)
            command.error(f"There is no option {unknown}{f' (did you mean {close[0]}?)' if close else ''}")
        command.error(f"{extra[0]!r} is one argument too many. Quote a name with spaces, and join names with commas")
    return arguments


def build_parser() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = _Parser(
        prog="lsmm",
        description="Multi-label nearest-neighbour classification with learned distances.",
        epilog=_examples(_COMMANDS[name][1][0] for name in ("fit", "predict"))
        + "\n`lsmm COMMAND --help` shows a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"lsmm {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    commands: dict[str, argparse.ArgumentParser] = {
        name: subparsers.add_parser(name, help=summary, description=summary, epilog=_examples(examples))
        for name, (summary, examples) in _COMMANDS.items()
    }
    commands["run"].usage = "lsmm run [--full-output] [SNAKEMAKE ARGUMENTS]"
    commands["run"].description = (
        "Run the Snakemake workflow in the current folder, and show its progress and main\n"
        "table. --full-output shows Snakemake's own output instead. Every other argument\n"
        "goes to Snakemake."
    )
    for name in ("predict", "score", "explain"):
        commands[name].add_argument("model", metavar="MODEL", help="A file that `lsmm fit` wrote.")
        commands[name].add_argument(
            "--encoder", metavar="NAME", help="Where the model's encoder is now, or its name to allow a large download."
        )
    for name, options in _READING.items():
        commands[name].add_argument("files", metavar="FILE", nargs="+", help=_DATA_HELP)
        _add_reading(commands[name], options)
    for name in ("describe", "evaluate", "fit", "audit"):
        _add_preparation(commands[name], for_fitting=name != "describe")
    commands["describe"].set_defaults(center=False, settings=[])
    _add_evaluate(commands["evaluate"])
    _add_fit(commands["fit"])
    _add_predict(commands["predict"])
    _add_score(commands["score"])
    _add_audit(commands["audit"])
    _add_explain(commands["explain"])
    return parser, commands


def _examples(commands: Iterable[str]) -> str:
    return "examples:\n" + "\n".join(f"  lsmm {command}" for command in commands)


def _integer(least: int, most: float = float("inf")) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) <= most:
            limits = f"of at least {least}" if most == float("inf") else f"from {least} to {most}"
            raise argparse.ArgumentTypeError(f"{text!r} is not a whole number {limits}")
        return int(text)

    return convert


def _add_reading(command: argparse.ArgumentParser, options: Iterable[str]) -> None:
    group = command.add_argument_group("reading the file")
    for name in options:
        schema = READER_OPTIONS[name]
        description = schema["description"].replace("%", "%%")
        if schema["type"] == "boolean":
            group.add_argument(flag(name), action="store_true", help=description)
            continue
        several = "array" in schema["type"]
        placeholder = "A,B" if several else "N" if schema["type"] == "integer" else "COLUMN"
        group.add_argument(
            flag(name),
            action="append" if several else "store",
            choices=schema.get("enum"),
            metavar=_PLACEHOLDERS.get(name, None if "enum" in schema else placeholder),
            help=description,
        )


def _add_preparation(command: argparse.ArgumentParser, for_fitting: bool) -> None:
    group = command.add_argument_group("preparing the features (learned from training rows only)")
    group.add_argument(
        "--standardize",
        action=argparse.BooleanOptionalAction,
        help="Give every feature mean 0 and variance 1, except the words of a text. By default this is done, with a "
        "note, where one column's scale would drown out the others.",
    )
    group.add_argument(
        "--reduce",
        choices=("auto", "none", "pca", "svd"),
        default="auto",
        help="The dimensionality reduction. pca keeps 95%% of the variance, and svd keeps --max-components components. "
        "The default, auto, uses svd if there are too many features for the method.",
    )
    group.add_argument(
        "--max-components", type=_integer(1), metavar="N", help="The number of components that svd keeps. Default: 300."
    )
    if for_fitting:
        group.add_argument(
            "--encoder",
            metavar="NAME",
            help="Also embed the texts and the labels' names by this sentence-transformers model, such as "
            "all-MiniLM-L6-v2: a folder, or a name on the Hugging Face Hub with or without @REVISION. It needs the "
            "extra lsmm[encoders].",
        )
        group.add_argument(
            "--encoder-prompt",
            metavar="TEXT",
            help="What the encoder reads before each text, such as 'query: ' for e5. Default: what it declares.",
        )
        group.add_argument(
            "--center", action="store_true", help="Centre the rows and scale them to equal length, to reduce hubness."
        )
    group.add_argument(
        "--seed", type=_integer(0, 2**32 - 1), default=0, metavar="N", help="The random seed. Default: 0."
    )


def _add_settings(command: argparse.ArgumentParser, saving: bool = False) -> None:
    command.add_argument(
        "--set",
        action="append",
        default=[],
        dest="settings",
        metavar="NAME=VALUE",
        help="A setting (hyperparameter) by its name in Python, such as n_neighbors=15. Repeat the flag for several.",
    )
    command.epilog = f"methods:\n{_method_guide(saving)}\n\n{command.epilog}"


def _method_guide(saving: bool) -> str:
    names: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for entry in ENTRIES.values():
        if entry.estimator and entry.name != DEFAULT_METHOD:
            is_general = entry.kind == "classifier" and entry.raw_features
            names[entry.kind, is_general].append(f"{entry.name} ({entry.remark})" if entry.remark else entry.name)
    advice = {
        DEFAULT_METHOD: "Start here. It chooses its own settings, gives probabilities, and alone can use the labels' "
        "names and partly known labels.",
        "SoftKNN-VoteLSMM": "Try it with hundreds of labels, or if each score must be a vote of training rows.",
        "BR-KNN, ML-KNN, SoftKNN": "Quick baselines: votes of the nearest rows by Euclidean distance.",
        "BR-KNN-L, ML-KNN-L, SoftKNN-L": "Those votes under a learned distance L, as in the LSMM paper's "
        f"ML-KNN-LSMM-CL. They need tuning with --set. L is one of {', '.join(names['learner', False])}.",
        ", ".join(
            names["classifier", False]
        ): "The classifiers that the paper compares with. They cannot be explained.",
    }
    if not saving:
        advice[", ".join(names["classifier", True])] = "General classifiers to compare with. They cannot be saved."
    indent: dict[str, Any] = {"initial_indent": " " * 6, "subsequent_indent": " " * 6, "break_on_hyphens": False}
    return "\n".join(f"  {methods}\n{textwrap.fill(text, 78, **indent)}" for methods, text in advice.items())


def _add_output(command: argparse.ArgumentParser, what: str) -> None:
    command.add_argument(
        "-o", "--output", metavar="TABLE", help=f"{what}: a .csv, .tsv or .xlsx file, or - to print CSV."
    )


def _add_evaluate(command: argparse.ArgumentParser) -> None:
    compared = ", ".join(COMPARED_BY_DEFAULT)
    command.add_argument(
        "--methods", "--method", action="append", metavar="A,B", help=f"The methods to compare. Default: {compared}."
    )
    _add_settings(command)
    command.add_argument("--folds", type=_integer(2), default=5, metavar="N", help="The number of folds. Default: 5.")
    command.add_argument(
        "--stratify", action="store_true", help="Spread each label evenly over the folds, as far as any groups allow."
    )
    _add_rules(command, _FITTED_RULE)
    _add_metrics(command, "the six metrics of the LSMM paper")
    _add_output(command, "Also write each fold's scores here")


def _add_fit(command: argparse.ArgumentParser) -> None:
    command.add_argument("-o", "--output", required=True, metavar="MODEL", help="The file to write, such as news.lsmm.")
    _add_method(command, saving=True)
    _add_rules(command, _FITTED_RULE)
    command.add_argument(
        "--validation",
        action="append",
        metavar="FILE",
        help="Labelled rows like those to come. The thresholds, the promises and the estimates then rest on them "
        "alone, and the model is not trained on them.",
    )
    command.add_argument(
        "--held-out", metavar="TABLE", help="Also write every training row's held-out (cross-validated) scores here."
    )


def _add_method(command: argparse.ArgumentParser, saving: bool = False) -> None:
    command.add_argument(
        "--method", default=DEFAULT_METHOD, metavar="NAME", help=f"One of the methods below. Default: {DEFAULT_METHOD}."
    )
    _add_settings(command, saving)
    command.add_argument(
        "--folds",
        dest="held_out_folds",
        type=lambda text: 0 if text == "0" else _integer(2)(text),
        metavar="N",
        help="Compute the held-out scores by N-fold cross-validation, with each --group and each row's copies in "
        "one fold. AutoLSMM has held-out scores without this. 0 skips the cross-validation.",
    )


def _add_metrics(command: argparse.ArgumentParser, default: str) -> None:
    command.add_argument(
        "--metrics",
        action="append",
        metavar="A,B",
        help=f"Metrics such as micro_f1 or precision_at_3, or your own as module.function. Default: {default}.",
    )


def _add_rules(command: argparse._ActionsContainer, default: str) -> None:
    command.add_argument("--threshold", metavar="RULE", help=f"The threshold rule: {_RULES}. Default: {default}.")
    command.add_argument(
        "--label-threshold",
        action="append",
        dest="label_thresholds",
        metavar="NAME=RULE",
        help="A label's own rule, as in refund=precision=0.9 or spam=0.7. Repeat the flag for several. The name * "
        "gives the rule to each of the other labels.",
    )


def _add_decisions(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("turning scores into labels (without fitting again)")
    _add_rules(group, "the model's own rule")
    group.add_argument(
        "--top",
        type=_integer(1),
        metavar="K",
        help="Predict at most K labels for a row. Where nobody has chosen a rule, predict its K highest-scoring ones.",
    )
    group.add_argument(
        "--at-least-one", action="store_true", help="Predict the highest-scoring label for a row that would get none."
    )


def _add_predict(command: argparse.ArgumentParser) -> None:
    _add_decisions(command)
    command.add_argument(
        "--keep", action="append", default=[], metavar="A,B", help="Columns of the file to carry into the table."
    )
    command.add_argument(
        "--review",
        action="store_true",
        help="Add the columns confidence, the probability that a row's whole set of tags is right, and unfamiliar, "
        "which is 1 for a row that is unlike the training rows.",
    )
    command.add_argument("--best", type=_integer(1), metavar="N", help="Write only each row's N highest scores.")
    _add_output(command, "Write the table here instead of standard output")


def _add_score(command: argparse.ArgumentParser) -> None:
    _add_decisions(command)
    _add_metrics(command, "micro_f1 and the six metrics of the LSMM paper")
    command.add_argument(
        "--html", metavar="PAGE", help="Also write a page with precision-recall and reliability plots."
    )
    _add_output(command, "Also write the figures here")


def _add_audit(command: argparse.ArgumentParser) -> None:
    _add_method(command)
    command.add_argument(
        "--top", type=_integer(1), default=30, metavar="N", help="The number of rows to list. Default: 30."
    )
    _add_output(command, "Write a table here instead of text")


def _add_explain(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--row",
        action="append",
        metavar="A,B",
        help="The rows to explain, by identifier or by number from 1. Default: all.",
    )
    command.add_argument("--label", action="append", metavar="A,B", help="The labels to explain. Default: all.")
    command.add_argument(
        "--top",
        type=_integer(1),
        default=10,
        metavar="N",
        help="The number of training rows to show per label. Default: 10.",
    )
    _add_output(command, "Write a table here instead of text")
