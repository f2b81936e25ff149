import gzip
import os
import stat
import threading

import pytest

from bnfarm.errors import InputError, TooLargeError
from bnfarm.formats.files import read_bytes, read_text, write_atomically


def test_gzip_goes_both_ways_and_always_gives_the_same_bytes(tmp_path):
    for name in ("a.gz", "b.GZ"):
        write_atomically(tmp_path / name, [b"one ", b"two"])
    assert gzip.decompress((tmp_path / "a.gz").read_bytes()) == b"one two"
    assert (tmp_path / "a.gz").read_bytes() == (tmp_path / "b.GZ").read_bytes()
    assert read_bytes(tmp_path / "a.gz") == b"one two"


@pytest.mark.parametrize("name", ["plain", "packed.gz"])
def test_content_past_the_limit_is_refused(tmp_path, name):
    write_atomically(tmp_path / name, bytes(5000))
    assert len(read_bytes(tmp_path / name, limit=5000)) == 5000
    with pytest.raises(TooLargeError):
        read_bytes(tmp_path / name, limit=4999)


def test_unreadable_files_are_input_errors(tmp_path):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(b"text")[:-5])
    (tmp_path / "latin").write_bytes("a\nb\né".encode("latin-1"))
    for name, message in [("cut.gz", "cut short"), ("none", "No such"), ("latin", ":3: .*UTF-8")]:
        with pytest.raises(InputError, match=message):
            read_text(tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def blocks():
        yield b"new"
        raise KeyboardInterrupt

    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "file", blocks())
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_replacing_keeps_the_link_and_the_permissions(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_atomically(link, b"new")
    assert link.is_symlink() and target.read_bytes() == b"new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=write_atomically, args=(pipe, b"text"))
    writer.start()
    assert read_bytes(pipe) == b"text"
    writer.join()
    assert pipe.is_fifo()
