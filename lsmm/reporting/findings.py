"""The few sentences that open a report. Each restates numbers from the tables below it."""

from collections.abc import Iterator

from lsmm.reporting.claims import AS_CLAIMED, FAILS, HOLDS, UNTESTABLE, against_other_learners, judge_claims
from lsmm.reporting.protocol import significance_text
from lsmm.reporting.reproduction import AGREEMENT, compare_cells, departures, subset_note
from lsmm.reporting.score_tables import overall_means
from lsmm.reporting.study import DESIGNED_HERE, Study, counted, listed


def findings(study: Study) -> list[str]:
    against = _control(study) if study.control else _against_euclidean(study)
    reproduction = _reproduction(study) if study.of_the_paper else []
    return [*_subset(study), *_best(study), *against, *_designed_here(study), *reproduction, *_failures(study)]


def _subset(study: Study) -> Iterator[str]:
    if study.design.show:
        shown = counted(len(study.entry), "method")
        yield f"Only the {shown} listed under the config key show take part in the ranks and tests."
    if study.of_the_paper and (note := subset_note(study, compare_cells(study))):
        yield note
    if study.of_the_paper:
        yield from departures(study)


def _control(study: Study) -> Iterator[str]:
    tests = study.outcomes([study.control], list(study.entry))
    if not tests.empty:
        plain, strict = (tests[column].value_counts() for column in ("outcome", "corrected_outcome"))
        yield (
            f"{study.label[study.control]} is significantly better than another method in {plain.get('win', 0)} of "
            f"{counted(len(tests), 'case')} and worse in {plain.get('loss', 0)}, by {significance_text(study)}. By "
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
    explanation = " A case is one combination of a data set, a metric and a classifier."
    for entry in dict.fromkeys(study.entry[method] for method in study.foreground):
        pairs = [(method, study.baseline(method)) for method in study.entry if study.entry[method] == entry]
        tests = [study.outcomes([method], [baseline]) for method, baseline in pairs if baseline]
        if cases := sum(map(len, tests)):
            plain, corrected = (
                [sum(int((each[column] == name).sum()) for each in tests) for name in ("win", "loss")]
                for column in ("outcome", "corrected_outcome")
            )
            yield (
                f"{study.entry_label[entry]} is significantly better than the Euclidean distance in {plain[0]} of "
                f"{counted(cases, 'case')} and worse in {plain[1]}. By the stricter, corrected test it is better in "
                f"{corrected[0]} and worse in {corrected[1]}.{explanation}"
            )
            explanation = ""


def _designed_here(study: Study) -> Iterator[str]:
    names = [entry for entry in DESIGNED_HERE if entry in study.entry.values()]
    if names and study.of_the_paper:
        yield (
            f"This package's own methods ({listed(names)}) were designed on the paper's data sets, which favours them. "
            "They also take the features without PCA and rescale them, unlike LSMM and the Euclidean baselines."
        )


def _reproduction(study: Study) -> Iterator[str]:
    cells = compare_cells(study)["verdict"]
    if len(cells):
        agree, better, worse = ((cells == verdict).sum() for verdict in ("agrees", "better", "worse"))
        yield (
            f"This study covers {counted(len(cells), 'published cell')}. Our score agrees with {agree} of them within "
            f"{AGREEMENT} standard errors, is better in {better} and is worse in {worse}. A cell is one method's mean "
            "score on one data set and metric."
        )
    if sentence := against_other_learners(study):
        yield sentence
    claims = judge_claims(study)
    verdicts, sizes = claims["verdict"].value_counts(), claims.loc[claims["size"] != "", "size"]
    held = verdicts.get(HOLDS, 0)
    if tested := held + verdicts.get(FAILS, 0):
        text = f"The study tests {tested} of the paper's {len(claims)} claims, and {held} hold in their direction."
        if len(sizes):
            reached = (sizes == AS_CLAIMED).sum()
            text += f" Of those, {len(sizes)} also state the size of an effect, and {reached} reach that size here."
        if UNTESTABLE in verdicts:
            text += f" Another {verdicts[UNTESTABLE]} compare LSMM with a reconstructed method, and are not testable."
        yield text


def _failures(study: Study) -> Iterator[str]:
    failed = study.fits[study.fits["stop_reason"] == "failed"]
    for method, fits in failed.groupby("method", sort=False):
        datasets = ", ".join(fits["dataset"].unique())
        yield f"The optimiser of {study.label[method]} failed in {counted(len(fits), 'fit')}, on {datasets}."
    if undefined := [metric.title for name, metric in study.design.metrics.items() if name not in study.metrics]:
        yield f"These metrics are not defined on any fold, and are left out: {', '.join(undefined)}."
