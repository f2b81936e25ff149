import pytest

from bnfarm.errors import InputError
from bnfarm.formats.networks import FORMATS, read_network, write_network
from bnfarm_cli.viewer import document as limits
from bnfarm_cli.viewer.document import Document, OverwriteError
from tests.support import random_network

FIRST, SECOND, THIRD = (random_network(seed) for seed in range(3))


@pytest.fixture
def path(tmp_path):
    write_network(FIRST, tmp_path / "net.bif")
    return tmp_path / "net.bif"


def changed(*paths):
    document = Document(*paths)
    document.change(SECOND)
    return document


def test_undoing_back_to_the_saved_network_leaves_nothing_unsaved(path):
    document = changed(path)
    assert document.unsaved
    document.undo()
    assert (document.network, document.unsaved) == (FIRST, False)
    document.redo()
    document.save()
    assert (read_network(path), document.unsaved) == (SECOND, False)
    document.undo()
    assert document.unsaved
    document.change(THIRD)
    document.redo()
    assert document.network == THIRD


def test_large_networks_keep_fewer_steps_but_always_one(path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNDO_CELLS", 1)
    document = changed(path)
    document.change(THIRD)
    assert document.earlier == [SECOND]


def test_only_the_named_file_is_written(path):
    before, output = path.read_bytes(), path.with_name("copy.net.gz")
    document = changed(path, output)
    document.save()
    document.change(THIRD)
    document.save()
    assert (path.read_bytes(), read_network(output)) == (before, THIRD)
    assert set(path.parent.iterdir()) == {path, output}


def assert_asks_first(document, path, reason):
    before = path.read_bytes()
    with pytest.raises(OverwriteError, match=reason):
        document.save()
    assert path.read_bytes() == before and document.unsaved
    document.save(overwrite=True)
    assert read_network(path) == SECOND
    document.change(THIRD)
    document.save()
    assert read_network(path) == THIRD


def test_a_file_changed_on_disk_is_not_overwritten_unasked(path):
    document = changed(path)
    write_network(THIRD, path)
    assert_asks_first(document, path, "Another program")


def test_comments_are_not_dropped_unasked(path):
    path.write_text("// Checked against the 2024 survey.\n" + path.read_text())
    assert_asks_first(changed(path), path, "drops any comments")


def test_an_output_that_exists_is_not_replaced_unasked(path):
    assert_asks_first(changed(None, path), path, "already exists")


@pytest.mark.parametrize("format", FORMATS)
def test_work_counts_as_saved_only_in_a_format_that_holds_it(tmp_path, format):
    document = changed(None, tmp_path / f"new.{format}")
    if format in ("uai", "dot"):
        with pytest.raises(InputError, match="cannot hold"):
            document.save()
    else:
        document.save()
    assert document.unsaved == (format in ("uai", "dot"))


def test_a_wrong_output_is_refused_before_any_work(path):
    with pytest.raises(InputError, match="no folder"):
        Document(path, path.parent / "nowhere" / "net.bif")
    with pytest.raises(InputError, match="no file to save to"):
        changed().save()
