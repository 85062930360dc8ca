import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from lsmm import BRKNN, LSMM, load_model, save_model
from lsmm.errors import DataWarning, InputError
from lsmm.storage import model_file

X = np.random.default_rng(0).normal(size=(24, 3))
Y = (X[:, :2] > 0).astype(int)


@pytest.fixture
def saved(tmp_path):
    save_model(make_pipeline(StandardScaler(), BRKNN(3)).fit(X, Y), tmp_path / "model.lsmm")
    return tmp_path / "model.lsmm"


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(content) if name == member else content)


def rewrite_manifest(path, **entries):
    rewrite(path, model_file.MANIFEST, lambda content: json.dumps({**json.loads(content), **entries}))


class Subclass(BRKNN):
    pass


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (BRKNN, "BRKNN is not fitted"),
        (lambda: BRKNN(3, metric=LSMM(max_iter=1)).fit(X, Y).metric, "LSMM is not fitted"),
        (lambda: make_pipeline(StandardScaler(), BRKNN(3).fit(X, Y)), "StandardScaler is not fitted"),
        (lambda: {"model": BRKNN(3).fit(X, Y)}, "model has type dict"),
        (lambda: Subclass(3).fit(X, Y), "model has type Subclass"),
        (lambda: ExtraTreesClassifier(2).fit(X, Y), "model has type ExtraTreesClassifier"),
        (lambda: GridSearchCV(BRKNN(), {"n_neighbors": [3]}, cv=2).fit(X, Y), "Save its best_estimator_"),
        (
            lambda: make_pipeline(FunctionTransformer(np.abs), BRKNN(3)).fit(X, Y),
            r"model.steps\[0\]\[1\] has type FunctionTransformer",
        ),
    ],
)
def test_what_cannot_be_saved_is_refused_before_anything_is_written(tmp_path, make, message):
    with pytest.raises(InputError, match=message):
        save_model(make(), tmp_path / "new" / "model.lsmm")
    assert not list(tmp_path.iterdir())


def test_swapped_arguments_and_folders(tmp_path):
    model = BRKNN(3).fit(X, Y)
    with pytest.raises(InputError, match=r"save_model\(model, path\)"):
        save_model(tmp_path / "model.lsmm", model)
    with pytest.raises(InputError, match="is a folder"):
        save_model(model, tmp_path)
    with pytest.raises(InputError, match="is a folder"):
        load_model(tmp_path)
    with pytest.raises(InputError, match="does not exist"):
        load_model(tmp_path / "absent")


def test_a_failed_write_leaves_the_old_file(saved, monkeypatch):
    def full_disk(*_):
        raise OSError("No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr(model_file, "_write_array", full_disk)
    with pytest.raises(OSError, match="No space"):
        save_model(BRKNN(2).fit(X, Y), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_file_cut_anywhere_is_called_cut_short(saved):
    whole = saved.read_bytes()
    for length in [*range(0, len(whole), 23), len(whole) - 1]:
        saved.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut short"):
            load_model(saved)


def test_a_changed_byte_is_refused_or_changes_nothing(saved):
    whole, expected, refused = saved.read_bytes(), load_model(saved).predict_proba(X), 0
    places = range(0, len(whole), 11)
    for place in places:
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            assert np.array_equal(load_model(saved).predict_proba(X), expected)
        except InputError:
            refused += 1
    assert refused > len(places) / 2


def test_foreign_files(tmp_path):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(BRKNN(3).fit(X, Y)))
    (tmp_path / "a.csv").write_text("a,b\n1,2\n")
    np.savez(tmp_path / "a.npz", X=X)
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match=rf"{path.name} is not an lsmm model"):
            load_model(path)


def test_a_newer_file(saved):
    rewrite_manifest(saved, format_version=99, model={"something new": 1})
    with pytest.raises(InputError, match=r"newer lsmm.*version 99.*Upgrade"):
        load_model(saved)


def test_a_class_outside_the_list_is_not_loaded(saved):
    rewrite_manifest(saved, model={"instance": ["collections.OrderedDict", {}]})
    with pytest.raises(InputError, match=r"'collections\.OrderedDict', which lsmm .* does not load"):
        load_model(saved)


def test_a_pickled_array_is_not_loaded(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object), allow_pickle=True)
    rewrite(saved, "arrays/0.npy", lambda _: pickled.getvalue())
    with pytest.raises(InputError, match="allow_pickle"):
        load_model(saved)


def test_steps_from_another_scikit_learn_get_a_notice(saved):
    rewrite_manifest(saved, written_by={"scikit-learn": "1.0.2"})
    with pytest.warns(DataWarning, match=r"StandardScaler from scikit-learn 1\.0\.2"):
        load_model(saved)


def test_a_missing_setting_does_not_take_the_default(saved):
    rewrite(saved, model_file.MANIFEST, lambda content: content.replace(b'"weights": "distance", ', b""))
    assert b"weights" not in zipfile.ZipFile(saved).read(model_file.MANIFEST)
    with pytest.raises(InputError, match="weights is missing"):
        load_model(saved)


def test_a_model_that_was_changed_after_its_fit_is_not_written(tmp_path):
    with pytest.raises(InputError, match="changed after its fit"):
        save_model(BRKNN(3).fit(X, Y).set_params(n_neighbors=25), tmp_path / "model.lsmm")
    assert not list(tmp_path.iterdir())
