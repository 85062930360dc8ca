"""The few sentences that open a report. Each restates numbers from the tables below it."""

from collections.abc import Iterator

from lsmm.reporting.claims import AS_CLAIMED, FAILS, HOLDS, UNTESTABLE, against_other_learners, judge_claims
from lsmm.reporting.protocol import significance_text
from lsmm.reporting.reproduction import AGREEMENT, compare_cells, subset_note
from lsmm.reporting.score_tables import overall_means
from lsmm.reporting.study import Study, counted


def findings(study: Study) -> list[str]:
    against = _control(study) if study.control else _against_euclidean(study)
    reproduction = _reproduction(study) if study.of_the_paper else []
    return [*_subset(study), *_best(study), *against, *reproduction, *_failures(study)]


def _subset(study: Study) -> Iterator[str]:
    if study.design.show:
        yield f"Only the {counted(len(study.entry), 'method')} named under show take part in the ranks and tests."
    if study.of_the_paper and (note := subset_note(study, compare_cells(study))):
        yield note


def _control(study: Study) -> Iterator[str]:
    tests = study.outcomes([study.control], list(study.entry))
    if not tests.empty:
        plain, strict = (tests[column].value_counts() for column in ("outcome", "corrected_outcome"))
        yield (
            f"{study.label[study.control]} is significantly better than another method in {plain.get('win', 0)} of "
            f"{counted(len(tests), 'case')} and worse in {plain.get('loss', 0)}, by {significance_text(study)}. By "
            f"the stricter test with Holm's adjustment, it is better in {strict.get('win', 0)} and worse in "
            f"{strict.get('loss', 0)}. A case is one data set, metric and other method."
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
    explained = False
    for entry in dict.fromkeys(study.entry[method] for method in study.foreground):
        pairs = [(method, study.baseline(method)) for method in study.entry if study.entry[method] == entry]
        tests = [study.outcomes([method], [baseline]) for method, baseline in pairs if baseline]
        if cases := sum(map(len, tests)):
            plain, corrected = (
                [sum(int((each[column] == name).sum()) for each in tests) for name in ("win", "loss")]
                for column in ("outcome", "corrected_outcome")
            )
            yield (
                f"{study.entry_label[entry]} is significantly better than Euclidean distance in {plain[0]} of "
                f"{counted(cases, 'case')} and worse in {plain[1]}; by the stricter, corrected test in {corrected[0]} "
                f"and {corrected[1]}.{'' if explained else ' A case is one data set, metric and classifier.'}"
            )
            explained = True


def _reproduction(study: Study) -> Iterator[str]:
    cells = compare_cells(study)["verdict"]
    if len(cells):
        agree, better, worse = ((cells == verdict).sum() for verdict in ("agrees", "better", "worse"))
        yield (
            f"Of {counted(len(cells), 'published cell')} that this study covers, ours agrees with {agree} within "
            f"{AGREEMENT} standard errors, is better in {better} and worse in {worse}."
        )
    if sentence := against_other_learners(study):
        yield sentence
    claims = judge_claims(study)
    verdicts, sizes = claims["verdict"].value_counts(), claims.loc[claims["size"] != "", "size"]
    held = verdicts.get(HOLDS, 0)
    if tested := held + verdicts.get(FAILS, 0):
        text = f"The study tests {tested} of the paper's {len(claims)} claims. The direction holds in {held}."
        if len(sizes):
            text += f" Of those, {len(sizes)} also claim a size, and {(sizes == AS_CLAIMED).sum()} reach it."
        if UNTESTABLE in verdicts:
            text += f" Another {verdicts[UNTESTABLE]} are against a reconstructed method, and so are not testable."
        yield text


def _failures(study: Study) -> Iterator[str]:
    failed = study.fits[study.fits["stop_reason"] == "failed"]
    for method, fits in failed.groupby("method", sort=False):
        datasets = ", ".join(fits["dataset"].unique())
        yield f"The optimiser of {study.label[method]} failed in {counted(len(fits), 'fit')}, on {datasets}."
    if undefined := [metric.title for name, metric in study.design.metrics.items() if name not in study.metrics]:
        yield f"Not defined on any fold, and so left out: {', '.join(undefined)}."
