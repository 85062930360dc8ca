import doctest
import inspect

import pytest

import lsmm
import lsmm.methods
from lsmm._support.files import ROOT

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (lsmm, lsmm.hubness, lsmm.methods)
    for name in module.__all__
}


@pytest.mark.parametrize("path", PUBLIC)
def test_a_public_name_is_in_the_api_reference_with_an_example(path):
    assert f"::: {path}" in (ROOT / "docs/api.md").read_text().splitlines()
    docstring = inspect.getdoc(PUBLIC[path])
    assert doctest.DocTestParser().get_examples(docstring) or "for an example" in docstring
