import io
import tarfile
import zipfile

import pytest
from scipy import sparse
from scipy.io import savemat

from lsmm.errors import InputError
from lsmm.papers.hubness.corpora import SOURCES, read_corpus


def words_of(corpus, row):
    return set(corpus.words.vocabulary[corpus.words.counts[row].indices])


def write_newsgroups(path, posts_a_group):
    post = (
        b"Newsgroups: leak\r\nSubject: Caf\xe9 open\r\n\tlate\r\nFrom: someone\r\n\r\nBody 42 x\r\n\r\nSubject: quoted"
    )
    with tarfile.open(path, "w:gz") as archive:
        for name in [f"g{group}/{number}" for group in range(20) for number in range(posts_a_group)] + ["g0/._0"]:
            member = tarfile.TarInfo(f"mini_newsgroups/{name}")
            member.size = len(post)
            archive.addfile(member, io.BytesIO(post))
    return [path]


def test_a_post_is_its_subject_and_body(tmp_path):
    corpus = read_corpus("mini_newsgroups", write_newsgroups(tmp_path / "posts.tar.gz", 100))
    assert words_of(corpus, 0) == {"café", "open", "late", "body", "subject", "quoted"}
    assert corpus.classes[[0, 99, 100]].tolist() == ["g0", "g0", "g1"]


def test_newsgroups_of_another_shape_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"posts\.tar\.gz .* 40 posts in 20 groups"):
        read_corpus("mini_newsgroups", write_newsgroups(tmp_path / "posts.tar.gz", 2))


@pytest.mark.parametrize("top", ["", "ReutersTranscribedSubset/"])
def test_reuters_transcribed_reads_the_transcriptions_alone(tmp_path, top):
    files = {
        f"{top}transcriptions/grain/2.txt": "Wheat harvest",
        f"{top}transcriptions/acq/1.txt": "shares bought",
        f"{top}transcriptions/acq/.DS_Store": "junk",
        f"{top}transcriptions/empty/": "",
        f"{top}originals/acq/1.txt": "junk",
        f"{top}README.txt": "junk",
        f"__MACOSX/{top}transcriptions/acq/1.txt": "junk",
    }
    with zipfile.ZipFile(tmp_path / "subset.zip", "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    corpus = read_corpus("reuters_transcribed", [tmp_path / "subset.zip"])
    assert corpus.classes.tolist() == ["acq", "grain"]
    assert [words_of(corpus, 0), words_of(corpus, 1)] == [{"shares", "bought"}, {"wheat", "harvest"}]


def test_reuters_transcribed_names_the_layout_it_expects(tmp_path):
    with zipfile.ZipFile(tmp_path / "subset.zip", "w") as archive:
        archive.writestr("texts/acq/1.txt", "shares")
    with pytest.raises(InputError, match="transcriptions/CLASS/FILE"):
        read_corpus("reuters_transcribed", [tmp_path / "subset.zip"])


def test_lines_of_class_and_text_from_several_files(tmp_path):
    paths = [tmp_path / "train.txt", tmp_path / "test.txt"]
    paths[0].write_text("earn\tprofit rose\n\n")
    paths[1].write_text("crude\toil")
    assert read_corpus("r52", paths).classes.tolist() == ["earn", "crude"]
    paths[1].write_text("crude\toil\ncrude oil")
    with pytest.raises(InputError, match=r"line 2 of test\.txt"):
        read_corpus("r52", paths)


def test_a_matrix_of_counts_has_no_words(tmp_path):
    savemat(tmp_path / "counts.mat", {"fea": sparse.csc_matrix([[1.0, 2], [0, 3]]), "gnd": [[4], [7]]})
    corpus = read_corpus("tdt2", [tmp_path / "counts.mat"])
    assert corpus.words.counts.toarray().tolist() == [[1, 2], [0, 3]]
    assert (corpus.classes.tolist(), corpus.words.vocabulary) == ([4, 7], None)


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>", b"<html>Not found</html>" * 20])
@pytest.mark.parametrize("name", SOURCES)
def test_a_failed_download_is_named(tmp_path, name, content):
    (tmp_path / "download").write_bytes(content)
    with pytest.raises(InputError, match="download cannot be read as"):
        read_corpus(name, [tmp_path / "download"])
