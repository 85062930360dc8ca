"""The few sentences that open a report. Each restates numbers from the tables below it."""

from collections.abc import Iterator

from lsmm.evaluation.metric_names import METRICS
from lsmm.reporting.claims import HOLDS, UNTESTED, judge_claims
from lsmm.reporting.reproduction import AGREEMENT, compare_cells
from lsmm.reporting.score_tables import overall_means
from lsmm.reporting.study import Study, counted


def findings(study: Study) -> list[str]:
    return [*_best(study), *_against_euclidean(study), *_reproduction(study), *_failures(study)]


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
        yield f"{METRICS[study.main_metric].title} of {study.label[means.index[0]]} is {score}."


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
    claims = judge_claims(study)["verdict"]
    if tested := int((claims != UNTESTED).sum()):
        held = (claims == HOLDS).sum()
        yield f"The study can test {tested} of the paper's {len(claims)} claims, and bears out {held}."


def _failures(study: Study) -> Iterator[str]:
    failed = study.fits[study.fits["stop_reason"] == "failed"]
    for method, fits in failed.groupby("method", sort=False):
        datasets = ", ".join(fits["dataset"].unique())
        yield f"The optimiser of {study.label[method]} failed in {counted(len(fits), 'fit')}, on {datasets}."
    if undefined := [METRICS[name].title for name in METRICS if name not in study.metrics]:
        yield f"Not defined on any fold, and so left out: {', '.join(undefined)}."
