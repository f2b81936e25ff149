import stat
import subprocess
import sys

import numpy as np
import pytest

from bnfarm.errors import FarmError, InputError, TooLargeError
from bnfarm.jobs.tasks import Answer, Batch
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.address import FARM_PORT, Address
from bnfarm.wire.codec import answer_message, read_answer, read_block, task_message
from bnfarm.wire.limits import MAX_MESSAGE_BYTES, check_message_size
from bnfarm.wire.token import Token
from tests.support import ROOT


@pytest.mark.parametrize(
    ("text", "host", "port"),
    [
        ("farm.example:80", "farm.example", 80),
        (" coordinator ", "coordinator", FARM_PORT),
        (":0", "127.0.0.1", 0),
        ("9000", "127.0.0.1", 9000),
        ("[::1]:9000", "::1", 9000),
    ],
)
def test_addresses_are_read_as_people_type_them(text, host, port):
    assert Address.parse(text) == (host, port) == Address.parse(str(Address(host, port)))


@pytest.mark.parametrize("text", ["", "host:port", "host:70000", "http://host:1", "a:1/b", "::1"])
def test_what_is_no_address_is_refused(text):
    with pytest.raises(InputError, match="HOST:PORT"):
        Address.parse(text)


def test_a_token_is_private_and_survives_an_editor(tmp_path):
    token, path = Token("hidden", "certificate", "name"), tmp_path / "token"
    token.write(path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and "hidden" not in repr(token)
    line = path.read_text().strip()
    path.write_text(f"\ufeff{line[:30]}\r\n{line[30:]}\r\n", encoding="utf-8")
    assert Token.read(path) == token
    path.write_text(line[:-20])
    with pytest.raises(InputError, match="not a whole join token"):
        Token.read(path)
    with pytest.raises(FarmError, match="no join token"):
        Token.read(tmp_path / "absent")


@pytest.mark.parametrize("rows", [np.arange(12).reshape(3, 4).T, np.empty((2, 0), np.int16)])
def test_rows_arrive_as_kernels_want_them(rows):
    block = read_block(task_message(1, "digest", Batch("evaluate", rows, b"shared"), 1))
    assert block.rows.tolist() == rows.tolist() and block.rows.dtype == rows.dtype
    assert block.rows.flags.writeable and block.rows.flags.c_contiguous
    assert read_answer(answer_message(Answer(np.zeros(len(rows)), rows))).genes.shape == rows.shape


@pytest.mark.parametrize(("dtype", "data"), [("O", bytes(8)), ("?!", bytes(8)), ("<i2", bytes(8))])
def test_a_matrix_that_is_not_what_it_says_is_refused(dtype, data):
    with pytest.raises(ValueError, match=r"type|shape"):
        read_answer(pb.Answer(genes=pb.Matrix(dtype=dtype, rows=1, columns=1, data=data)))


def test_a_task_too_large_for_a_message_is_refused():
    with pytest.raises(TooLargeError, match="without a farm"):
        check_message_size(MAX_MESSAGE_BYTES + 1)


def test_the_committed_stubs_match_the_protocol():
    pytest.importorskip("grpc_tools")
    subprocess.run([sys.executable, ROOT / "scripts" / "stubs.py", "--check"], check=True)
