"""An edited model is refused as it loads, or else it is a sound model. It never crashes."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from model_edits import ARRAY_EDITS, members_of, random_edit, with_array, with_attribute, write_members
from scipy import sparse

from lsmm import BRKNN, load_model, save_model
from lsmm.errors import InputError, TooLargeError
from lsmm.evaluation.fold import scores_and_predictions
from lsmm.storage.model_file import MANIFEST

DATA = Path(__file__).parents[1] / "data"
MODELS = [
    pytest.param(folder / f"{name}.lsmm", expected, id=f"{folder.name}-{name}")
    for folder in sorted(DATA.glob("models-v*"))
    for name, expected in json.loads((folder / "expected.json").read_text()).items()
    if "encoder" not in expected
]
LSMM_CL = DATA / "models-v1/lsmm-cl.lsmm"
EDITS_PER_MODEL = 20

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def load(tmp_path):
    def load(members):
        write_members(tmp_path / "edited.lsmm", members)
        return load_model(tmp_path / "edited.lsmm")

    return load


@pytest.mark.parametrize(("file", "expected"), MODELS)
def test_random_edits(file, expected, load):
    rows = expected["rows"]
    rows = file.parent / rows if rows.endswith(".csv") else np.load(file.with_name("rows.npz"))[rows]
    members, random, refused = members_of(file), np.random.default_rng(list(file.name.encode())), 0
    for _ in range(EDITS_PER_MODEL):
        edited, edit = random_edit(members, random.integers)
        try:
            model = load(edited)
            scores = model.predict_proba(rows) if isinstance(rows, Path) else scores_and_predictions(model, rows)[0]
        except InputError:
            refused += 1
        else:
            assert len(scores) == len(expected["scores"]) and not np.isnan(scores).any(), edit
    assert refused >= EDITS_PER_MODEL / 5


@pytest.mark.parametrize(("file", "expected"), MODELS)
@pytest.mark.parametrize("width", [3, 4000])
def test_another_number_of_features_is_refused(file, expected, width, load):
    with pytest.raises(InputError, match=r"edited\.lsmm is cut short or damaged"):
        load(with_attribute(members_of(file), "n_features_in_", width))


@pytest.mark.parametrize("edit", ["shorter", "narrower", "longer", "deeper", "text", "nan"])
def test_every_array_that_prediction_reads_is_checked(edit, load):
    members = members_of(LSMM_CL)
    state = json.loads(members[MANIFEST])["model"]["instance"][1]
    state |= state["metric_"]["instance"][1]
    for name in ("classes_", "X_train_", "Y_train_", "posteriors_", "global_map_", "local_maps_", "_centres_"):
        with pytest.raises(InputError, match="damaged"):
            load(with_array(members, f"arrays/{state[name]['array']}.npy", ARRAY_EDITS[edit]))


def test_an_attribute_cannot_hide_a_method(load):
    members = members_of(LSMM_CL)
    with pytest.raises(InputError, match="predict would hide"):
        load(members | {MANIFEST: members[MANIFEST].replace(b'"smoothing"', b'"predict": 1, "smoothing"')})


@pytest.mark.parametrize("indptr", [[0, 9, 0], [0, -1, 0]])
def test_a_sparse_matrix_cannot_point_outside_itself(indptr, load, tmp_path):
    save_model(BRKNN(1).fit(sparse.csr_array(np.eye(2)), np.eye(2)), tmp_path / "sparse.lsmm")
    members = members_of(tmp_path / "sparse.lsmm")
    number = json.loads(members[MANIFEST])["model"]["instance"][1]["X_train_"]["sparse"][2][2]
    with pytest.raises(InputError, match="sparse matrix is malformed"):
        load(with_array(members, f"arrays/{number}.npy", lambda _: np.array(indptr)))


def test_a_random_state_cannot_point_outside_itself(load):
    state = {"dict": [["key", [1] * 624], ["pos", 10**8]]}
    generator = {"random_state": {"dict": [["bit_generator", "MT19937"], ["state", state]]}}
    with pytest.raises(InputError, match="random state is malformed"):
        load(with_attribute(members_of(LSMM_CL), "random_state", generator))


def test_a_claimed_size_is_not_believed(load, tmp_path):
    members, header = members_of(LSMM_CL), io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    with pytest.raises(InputError, match=r"claims the shape \(1000000, 1000000\)"):
        load(members | {"arrays/0.npy": header.getvalue()})
    with pytest.raises(TooLargeError, match="too large to load"):
        load(with_attribute(members, "X_train_", {"view": [0, [2**50, 8]]}))
    with zipfile.ZipFile(tmp_path / "packed.lsmm", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, members[MANIFEST])
        archive.getinfo(MANIFEST).file_size = 2**50
    with pytest.raises(TooLargeError, match="too large to load"):
        load_model(tmp_path / "packed.lsmm")
