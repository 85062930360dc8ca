"""`lsmm fit`: train on all rows and save the model."""

from argparse import Namespace

from lsmm.cli import training
from lsmm.cli.inputs import training_rows
from lsmm.cli.messages import tell
from lsmm.cli.outputs import STANDARD_OUTPUT, output_path
from lsmm.datasets.messages import counted, listed, notice
from lsmm.errors import InputError
from lsmm.storage.model_file import check_savable, is_model_file, save_model
from lsmm.storage.named_model import NamedModel


def run(arguments: Namespace) -> None:
    if arguments.output == STANDARD_OUTPUT:
        raise InputError("A model is not written to standard output. Name a file, as in -o model.lsmm.")
    target = output_path(arguments)
    if target.exists() and target.stat().st_size and not is_model_file(target):
        raise InputError(f"-o {arguments.output} would overwrite a file that is not a model. Choose another name.")
    method = training.method_name(arguments.method)
    classifier = training.with_centering(training.build_classifiers([method], arguments)[method], arguments)
    try:
        check_savable(classifier)
    except InputError:
        raise InputError(f"{method} can be evaluated, but not saved. Choose another --method.") from None

    data = training_rows(arguments)
    preparation = training.build_preparation(arguments, data, training.takes_raw_features(method))
    if unused := [name for name, count in zip(data.label_names, data.Y.sum(axis=0), strict=True) if not count]:
        notice(f"No row has {listed(unused)}, so the model cannot learn to predict that.")
    X = preparation.fit_transform(data)
    if preparation.reduction_ != "none":
        tell(training.reduction_summary(preparation))
    with training.blaming_settings(method, arguments):
        classifier.fit(X, data.Y)
    save_model(NamedModel.of(data, method, preparation, classifier), target)
    sizes = f"{counted(len(data), 'row')} and {counted(data.Y.shape[1], 'label')}"
    tell(f"saved {arguments.output}: {training.title(method)} on {sizes}")
