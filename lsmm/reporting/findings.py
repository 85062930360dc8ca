"""The few sentences that open a report. Each restates numbers from the tables below it."""

from collections.abc import Iterator

import pandas as pd

from lsmm.reporting.scores import overall_means
from lsmm.reporting.study import Study, counted, listed, significance_text


def findings(study: Study) -> list[str]:
    against = _control(study) if study.control else _against_euclidean(study)
    return [*_scope(study), *_best(study), *against, *_failures(study)]


def _scope(study: Study) -> Iterator[str]:
    if study.design.show:
        shown = counted(len(study.entry), "method")
        yield f"Only the {shown} listed under the config key show take part in the ranks and tests."
    if outdated := [study.label[method] for method in study.design.outdated if method in study.label]:
        yield (
            f"The results of {listed(outdated)} come from a stored study. This version of lsmm, or this config, would "
            "fit them differently."
        )


def _control(study: Study) -> Iterator[str]:
    tests = study.outcomes([study.control], list(study.entry))
    if not tests.empty:
        main, strict = (tests[column].value_counts() for column in ("outcome", "corrected_outcome"))
        yield (
            f"{study.label[study.control]} is significantly better than another method in {main.get('win', 0)} of "
            f"{counted(len(tests), 'case')} and worse in {main.get('loss', 0)}, by {significance_text(study)}. By "
            f"the stricter test with Holm's adjustment, it is better in {strict.get('win', 0)} and worse in "
            f"{strict.get('loss', 0)}. A case is a comparison with one other method on one data set and metric."
        )


def _best(study: Study) -> Iterator[str]:
    means = overall_means(study).dropna(subset="mean_rank")
    best = means[means["mean_rank"] == means["mean_rank"].min()]
    if len(means) > 1 and len(best) == len(means):
        yield "All methods have the same mean rank."
    elif len(means) > 1:
        names = " and ".join(study.label[method] for method in best.index)
        yield f"{names} {'has' if len(best) == 1 else 'share'} the best mean rank of the {len(means)} methods."
    elif len(means) == 1 and len(study.dataset_names) == 1:
        score = f"{means[study.main_metric].iloc[0]:.3f}"
        yield f"{study.metrics[study.main_metric].title} of {study.label[means.index[0]]} is {score}."


def _against_euclidean(study: Study) -> Iterator[str]:
    explanation = f" These counts are by {significance_text(study)}. A case is a data set, a metric and a classifier."
    stricter = "By the corrected test with" if study.plain_test else "With"
    for entry in dict.fromkeys(study.entry[method] for method in study.foreground):
        pairs = [(method, study.baseline(method)) for method in study.entry if study.entry[method] == entry]
        tests = [study.outcomes([method], [baseline]) for method, baseline in pairs if baseline]
        if cases := sum(map(len, tests)):
            main, strict = (pd.concat(tests)[column].value_counts() for column in ("outcome", "corrected_outcome"))
            yield (
                f"{study.entry_label[entry]} is significantly better than the Euclidean distance in "
                f"{main.get('win', 0)} of {counted(cases, 'case')} and worse in {main.get('loss', 0)}.{explanation} "
                f"{stricter} Holm's adjustment, it is better in {strict.get('win', 0)} and worse in "
                f"{strict.get('loss', 0)}."
            )
            explanation = ""


def _failures(study: Study) -> Iterator[str]:
    failed = study.fits[study.fits["stop_reason"] == "failed"]
    for method, fits in failed.groupby("method", sort=False):
        datasets = ", ".join(fits["dataset"].unique())
        yield f"The optimiser of {study.label[method]} failed in {counted(len(fits), 'fit')}, on {datasets}."
    if undefined := [metric.title for name, metric in study.design.metrics.items() if name not in study.metrics]:
        yield f"These metrics are not defined on any fold, and are left out: {', '.join(undefined)}."
