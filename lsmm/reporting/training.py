"""Tables about the fits themselves: their settings, their cost and the hubs under their distances."""

import json

import pandas as pd

from lsmm.reporting.anonymous import without_paths
from lsmm.reporting.study import Study, counted, listed, parsed
from lsmm.reporting.table import MISSING, Band, Row, Table, number
from lsmm.study.records import Point, Setting

FROM_ANOTHER_RUN = "†"
NEAR_TIE = "‡"
_CELL = ["dataset", "method"]


def _settings_used(study: Study) -> pd.DataFrame:
    """A row for each distinct choice of a method on a data set, with the number of searches that made it."""
    searches = study.search.groupby(_CELL).agg(searches=("fold", "nunique"), points=("fold", "size"))
    chosen = study.search[study.search["chosen"].astype(bool)].groupby([*_CELL, "settings"], sort=False)
    searched = chosen.agg(chosen_in=("fold", "size"), near_tie=("near_tie", "any")).reset_index().join(searches, _CELL)
    searched["candidates"] = searched.pop("points") // searched["searches"]
    fixed = study.fits[[*_CELL, "settings"]].drop_duplicates(_CELL)
    fixed = fixed[~fixed.set_index(_CELL).index.isin(searches.index)].assign(near_tie=False)
    # Format 1 has neither this mark nor all_metrics.csv, and reads as if no choice had been a near tie.
    checked = searched.set_index(_CELL).index.isin(study.all_metrics.set_index(_CELL).index)
    searched["near_tie"] = searched["near_tie"].astype("boolean").where(checked | searched["near_tie"])
    frame = pd.concat([searched, fixed], ignore_index=True)
    frame = frame.astype(dict.fromkeys(["chosen_in", "searches", "candidates"], "Int64") | {"near_tie": "boolean"})
    frame["settings"] = [json.dumps(without_paths(parsed(text))) for text in frame["settings"]]
    return frame[frame["settings"] != "{}"]


def settings_table(study: Study) -> Table | None:
    frame = _settings_used(study)
    if frame.empty:
        return None
    per_fold = bool((frame["searches"] > 1).any())
    rows: list[Row] = []
    for dataset in study.dataset_names:
        choices = frame[frame["dataset"] == dataset].sort_values("chosen_in", ascending=False, kind="stable")
        rows += [] if choices.empty else [Band(dataset)]
        for method in study.entry:
            for choice in choices[choices["method"] == method].itertuples():
                text = settings_text(parsed(choice.settings)) + _near_tie_mark(choice.near_tie)
                counts = [choice.candidates, choice.chosen_in] if per_fold else [choice.candidates]
                rows.append([study.label[method], text, *(MISSING if pd.isna(n) else str(n) for n in counts)])
    source = "a hold-out of the training rows" if study.design.given or study.design.nested else "the hold-out rows"
    caption = (
        f"The settings used, apart from each method's defaults. They were chosen on {source} from the number of "
        "candidates shown. A dash marks settings that were fixed beforehand."
    )
    if per_fold:
        caption += " Each fold has a search of its own."
    if frame["near_tie"].any():
        caption += (
            f" {NEAR_TIE} marks the {counted(int(frame['near_tie'].sum()), 'choice')} that a near tie decided: the "
            "runner-up scored about as well, so another hold-out might well reverse the two."
        )
    unchecked = set(frame.loc[frame["near_tie"].isna(), "method"])
    if entries := [study.entry_label[entry] for method, entry in study.entry.items() if method in unchecked]:
        caption += (
            f" Results in format 1 do not record near ties, so the choices of {listed(list(dict.fromkeys(entries)))} "
            "that were stored in that format have no mark either way."
        )
    header = ["Method", "Settings", "Candidates", *(["Folds that chose it"] if per_fold else [])]
    return Table("settings", caption, header, rows, text_columns=2, data=study.with_remarks(frame))


def _near_tie_mark(near_tie: object) -> str:
    return f" {NEAR_TIE}" if pd.notna(near_tie) and near_tie else ""


def training_times(study: Study) -> pd.DataFrame:
    """Each method's median over the folds of a data set, and the stored study that measured it, if any."""
    fits = study.fits.dropna(subset="fit_seconds").groupby(_CELL, sort=False)
    return fits.agg(fit_seconds=("fit_seconds", "median"), measured_in=("measured_in", "first")).reset_index()


def stored_times_note(study: Study, times: pd.DataFrame) -> str:
    """A caption's sentences about the times that this study did not measure."""
    names = " and ".join(name for name in times["measured_in"].unique() if name)
    start = f"Times marked {FROM_ANOTHER_RUN} were measured earlier, in the stored study {names}."
    stored = study.provenance["extends"]
    if stored and stored["extends"]:
        return (
            f"{start} They come from several runs, perhaps on different machines, so they may compare neither with "
            "each other nor with the unmarked times."
        )
    return f"{start} That run may have used another machine, so they may not compare with the unmarked times."


def time_table(study: Study) -> Table | None:
    times = training_times(study)
    folds = "" if study.design.given else " on one fold, as the median over the folds"
    caption = (
        f"Seconds to train{folds}. The search for settings is not included, and other jobs may have shared the machine."
    )
    if times["measured_in"].ne("").any():
        caption += f" {stored_times_note(study, times)}"
    marks = [f"{FROM_ANOTHER_RUN} " if name else "" for name in times["measured_in"]]
    texts = [mark + number(seconds, 2) for mark, seconds in zip(marks, times["fit_seconds"], strict=True)]
    return _by_dataset(study, "training_time", caption, times, texts)


def hubness_table(study: Study) -> Table | None:
    caption = (
        "Hubness under each distance: the skewness of how often a training row is among the neighbours of others, "
        "averaged over labels and folds. A larger value means that a few rows are neighbours of many."
    )
    frame = study.fits.dropna(subset="skewness").groupby(_CELL, sort=False)["skewness"].mean().reset_index()
    return _by_dataset(study, "hubness", caption, frame, [number(value, 2) for value in frame["skewness"]])


def settings_text(settings: Point) -> str:
    return ", ".join(f"{name} = {value_text(value)}" for name, value in settings.items())


def value_text(value: Setting) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _by_dataset(study: Study, name: str, caption: str, frame: pd.DataFrame, texts: list[str]) -> Table | None:
    """Methods x data sets, from a text for each row of the frame."""
    if frame.empty:
        return None
    wide = frame.assign(text=texts).pivot(index="method", columns="dataset", values="text")
    wide = wide.reindex(columns=study.dataset_names).astype(object).fillna(MISSING)
    rows = [[study.label[method], *wide.loc[method]] for method in study.entry if method in wide.index]
    return Table(name, caption, ["Method", *study.dataset_names], rows, data=study.with_remarks(frame))
