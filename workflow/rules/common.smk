import os
import re
from pathlib import Path

from lsmm.datasets.catalog import sources
from lsmm.errors import InputError
from lsmm._support.files import REFERENCE, ROOT
from lsmm.study.batches import BATCH_PATTERN
from lsmm.study.planning.digest import code_digest
from lsmm.study.planning.manifest import manifest, manifest_files
from lsmm.study.planning.config import as_typed, module_config, require_own_paths
from lsmm.study.planning.plan import DOWNLOADS, RESULTS, SHARED
from lsmm.study.planning.resources import growing
from lsmm.study.results import TABLES
from lsmm.study.planning.studies import OWN, REBUILT, Studies
from lsmm.study.steps.jobs import collect_garbage_seldom


def refusing(function, *arguments):
    """A user's mistake ends the run with its message, and without a traceback."""
    try:
        return function(*arguments)
    except InputError as error:
        raise SystemExit(f"Error: {error}") from None


AS_MODULE = not workflow.modifier.is_main_snakefile()
# A module must not take the default target away from a parent that has rules of its own.
SETS_DEFAULT_TARGET = workflow.default_target is None
if AS_MODULE:
    # --config and --configfile are the parent's, and reach a module only through `config`.
    OVERRIDES = {}
    refusing(require_own_paths, f"{RESULTS}/", workflow.modifier.modify_path(f"{RESULTS}/"))
    STUDIES = refusing(Studies, [], {}, refusing(module_config, config, workflow.modifier.skip_validation))
else:
    collect_garbage_seldom()
    OVERRIDES = as_typed(workflow.config_settings.config, workflow.config_settings.config_args)
    STUDIES = refusing(Studies, workflow.config_settings.configfiles, OVERRIDES)
SETTINGS = STUDIES.settings
ENVIRONMENT = str(ROOT / "workflow/envs/lsmm.yaml")
DATA = f"{SHARED}/{{data}}"
FEATURES = f"{DATA}/{{features}}"
FIT = f"{FEATURES}/{{fit}}"
subset_suffix = STUDIES.suffix


wildcard_constraints:
    study="|".join(map(re.escape, [*STUDIES.names, REBUILT])),
    file="|".join(map(re.escape, sources())),
    data=r"[\w-]+",
    features=r"features-\w+",
    fit=r"[\w-]+",
    batch=BATCH_PATTERN,
    clusters=r"\d+",


def own_installation(wildcards):
    """No conda environment. PyTorch is in the installation that planned the work, and fits only its Python."""
    return None


def job_resources(mem_mb, minutes):
    return growing(lambda wildcards: (mem_mb, minutes))


light_job = job_resources(1500, 15)


def study_folder(target=OWN):
    return f"{RESULTS}/{STUDIES.target(target).name}"


def study_manifest(name):
    return manifest(refusing(STUDIES.named, name))


def own_files(*kinds):
    return lambda wildcards: manifest_files(study_manifest(STUDIES.target().name), *kinds)


def source_files(dataset):
    return [f"{DOWNLOADS}/{file}" for file in sources(dataset)]


def downloads_of(*targets):
    files = [file for target in targets for data in STUDIES.target(target).data for file in data.inputs]
    return [file for file in files if file.startswith(DOWNLOADS)]


def mirror_folder():
    return SETTINGS["mirror"] or os.getenv("LSMM_DATA_MIRROR", "")
