"""The studies that one call of Snakemake can be asked for: the config's own, and those that ship with it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from lsmm._support.files import ROOT
from lsmm.errors import InputError
from lsmm.study.planning.checks import check_study
from lsmm.study.planning.config import MACHINE_KEYS, checked, defaults, merged, part_of, read_config
from lsmm.study.planning.manifest import measures
from lsmm.study.planning.plan import Fit, StudyPlan, short_hash, slug
from lsmm.study.planning.planner import plan_study
from lsmm.study.records import Config

OWN = ""
# Folders under results/ that the targets `reference` and `compare` write.
REBUILT, COMPARISON = "reference-report", "comparison"
# The target that repeats the paper's study, and those repeats, each with what it adds to the seed.
SEEDS = "paper-seeds"
RESEEDED = {"paper-seed-1": 1, "paper-seed-2": 2}
_LONGEST_SUFFIX = 40


def _suffix(overrides: Config) -> str:
    """Gives a study that the command line has changed a folder of its own."""
    changes = part_of(overrides, set(overrides) - set(MACHINE_KEYS))
    if not changes or "study" in changes:
        return f"-{changes['study']}" if changes else ""
    names = changes.get("datasets", [])
    readable = "".join(f"-{slug(name)}" for name in names if isinstance(name, str))
    if (
        set(changes) == {"datasets"}
        and readable == "".join(f"-{name}" for name in names)
        and len(readable) <= _LONGEST_SUFFIX
    ):
        return readable
    return f"{readable[:_LONGEST_SUFFIX]}-{short_hash(changes)}"


class Studies:
    """The own study follows the config file. Shipped studies take only its machine keys. Overrides apply to all.

    `module_config`, which a parent workflow gives, takes the place of the config file.
    """

    def __init__(
        self, config_files: Sequence[Path], overrides: Mapping[str, object], module_config: Config | None = None
    ) -> None:
        own = module_config or Config()
        default_file = Path("config.yaml") if Path("config.yaml").is_file() else ROOT / "config.yaml"
        for file in [] if module_config else config_files or [default_file]:
            own = merged(own, read_config(Path(file)))
        changes = checked(dict(overrides), "--config")
        self.suffix = _suffix(changes)
        self.settings = part_of(defaults() | own | changes, MACHINE_KEYS)
        shipped = {file.stem: read_config(file) for file in sorted((ROOT / "workflow/studies").glob("*.yaml"))}
        shipped |= dict.fromkeys(RESEEDED, shipped["paper"])
        self.shipped = list(shipped)

        name = changes.get("study") or own.get("study", defaults()["study"]) + self.suffix
        reserved = {"reference", REBUILT, COMPARISON, SEEDS, "hubness", *shipped}
        if not re.fullmatch(r"[^\W_][\w .&+-]*", name) or {name.lower(), own.get("study", "").lower()} & reserved:
            raise InputError(
                f"study: {name!r} cannot name a folder under results/. Start with a letter or a digit, go on with "
                f"those, spaces and . & + - _, and avoid {', '.join(sorted(reserved))}."
            )
        self._by_target: dict[str, StudyPlan] = {}
        for target, base in {OWN: own, **shipped}.items():
            given = merged(base, changes) | self.settings | Config(study=target + self.suffix if target else name)
            if target in RESEEDED:
                given["seed"] = given.get("seed", defaults()["seed"]) + RESEEDED[target]
            # An override may choose by name what the config file defines.
            self._by_target[target] = plan_study(given, definitions=[part_of(own, changes), base])
        self._by_name = {study.name: study for study in self._by_target.values()}
        self.fits: dict[str, Fit] = {fit.folder: fit for study in self._by_name.values() for fit in study.fits}
        self.features = {fit.features_folder: fit for fit in self.fits.values()}
        studies = self._by_name.values()
        self.data = {data.key: data for study in studies for data in study.data}
        embedded = [(data.embedding, data) for study in studies for data in study.data if data.embedding]
        self.embedded = {embedding.key: data for embedding, data in embedded}
        self.encoders = {embedding.download: embedding.encoder for embedding, _ in embedded}
        self.sweeps = {short_hash(fit.sweeps): fit.sweeps for study in studies for fit in study.fits}
        self.measures = {file: spec for study in studies for file, spec in measures(study).items()}
        self._files_must_exist = module_config is None
        self._checked: set[str] = set()

    def target(self, name: str = OWN) -> StudyPlan:
        return self._by_target[name]

    def named(self, name: str) -> StudyPlan:
        """The study behind a folder, checked on first use, which is before any of its jobs starts."""
        if name not in self._checked:
            check_study(self._by_name[name], self._files_must_exist)
            self._checked.add(name)
        return self._by_name[name]

    @property
    def names(self) -> list[str]:
        return list(self._by_name)
