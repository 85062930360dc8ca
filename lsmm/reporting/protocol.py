"""How captions name a study's protocol and its tests."""

from lsmm.reporting.study import Study, counted

WIN_AND_LOSS_MARKS = {"win": "•", "loss": "◦"}


def protocol_text(study: Study) -> str:
    """It follows "methods on data sets"."""
    design = study.design
    if design.given:
        return "on each data set's own test rows"
    scheme = f"{design.folds}-fold {'nested ' if design.nested else ''}cross-validation"
    return f"by {design.repeats} repeats of {scheme}" if design.repeats > 1 else f"by {scheme}"


def folds_text(study: Study) -> str:
    """What a mean is taken over."""
    if study.design.given:
        return "the test rows"
    folds = counted(study.design.folds, "fold")
    return f"{study.design.repeats} repeats of {folds}" if study.design.repeats > 1 else folds


def scores_text(study: Study) -> str:
    """What a cell of a score table holds."""
    return "scores on the test rows" if study.design.given else f"mean ± standard deviation over {folds_text(study)}"


def significance_text(study: Study, strict: bool = False) -> str:
    """The test behind the column `outcome`, or if `strict` behind `corrected_outcome`."""
    if study.design.given:
        test = "a paired bootstrap over the test rows"
    elif strict or study.design.repeats > 1:
        test = "the t-test corrected for overlapping training folds"
    else:
        test = "a paired t-test over folds"
    return f"{test}, with Holm's adjustment, at the 0.05 level" if strict else f"{test} at the 0.05 level"
