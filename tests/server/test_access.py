"""Who may call a coordinator, what it refuses, and how its parts find each other."""

import socket
import stat
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from bnfarm.client.farm import Farm
from bnfarm.errors import FarmError, InputError
from bnfarm.wire import discovery
from bnfarm.wire import farm_pb2 as pb
from bnfarm.wire.address import Address
from bnfarm.wire.channel import dialling, metadata
from bnfarm.wire.farm_pb2_grpc import FarmStub
from bnfarm.wire.limits import MAX_JOB_BYTES, MAX_UNFINISHED_JOBS
from bnfarm.wire.token import Token
from bnfarm_server.identity import OwnCertificate, load_identity
from tests.farm_support import Cluster, fixed_part, wait_until
from tests.server.faults import expected, search_job


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("farm")) as started:
        started.serve("--active-jobs=1")
        yield started


@pytest.fixture
def token(cluster):
    return Token.read(cluster.token_file)


@pytest.fixture
def channel(cluster, token):
    with grpc.secure_channel(**dialling(Address.parse(cluster.address), token)) as opened:
        yield opened


@contextmanager
def refused(code, text=""):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code().name == code and text in caught.value.details()


def test_the_state_is_for_its_owner_alone(cluster):
    assert stat.S_IMODE(cluster.state.stat().st_mode) == 0o700
    for name in ("token", "key.pem", "jobs.sqlite", "jobs.sqlite-wal"):
        assert stat.S_IMODE((cluster.state / name).stat().st_mode) == 0o600


@pytest.mark.parametrize("secret", [None, "wrong", "dashboard"])
def test_every_call_needs_the_secret(cluster, channel, token, secret):
    if secret == "dashboard":
        secret = load_identity(cluster.state).dashboard_token
    given = secret and metadata(replace(token, secret=secret))
    for method in pb.DESCRIPTOR.services_by_name["Farm"].methods:
        with refused("UNAUTHENTICATED"):
            next(channel.stream_stream(f"/bnfarm.Farm/{method.name}")(iter([b""]), metadata=given))


def test_a_call_without_tls_fails(cluster, token):
    options = [("grpc.enable_http_proxy", 0)]
    with grpc.insecure_channel(cluster.address, options) as plain, refused("UNAVAILABLE"):
        FarmStub(plain).Ping(pb.Empty(), metadata=metadata(token))


def test_health_is_open_to_all_and_reflection_is_not(channel, token):
    reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert reply.status == reply.SERVING
    reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
    requests = [reflection_pb2.ServerReflectionRequest(list_services="")]
    listed = next(reflect(iter(requests), metadata=metadata(token))).list_services_response
    assert "bnfarm.Farm" in [service.name for service in listed.service]
    with refused("UNAUTHENTICATED"):
        next(reflect(iter(requests)))


def test_the_token_of_another_farm_is_refused_by_name(cluster, tmp_path):
    load_identity(tmp_path)
    for command in ("jobs", "worker"):
        done = cluster.command(
            command, "--farm", cluster.address, "--token-file", tmp_path / "token"
        )
        assert done.returncode == 1 and "the join token is not that of" in done.stderr


def test_any_name_of_the_host_will_do(cluster):
    Farm(cluster.address.replace("127.0.0.1", "localhost"), cluster.token_file).ping()


def test_a_worker_of_another_version_is_refused_and_shown(cluster, channel, token):
    hello = pb.Report(hello=pb.Hello(id="old", name="old:1", version="0.0.1", slots=1))
    with refused("FAILED_PRECONDITION", "it runs bnfarm 0.0.1"):
        next(FarmStub(channel).Work(iter([hello]), metadata=metadata(token)))
    assert cluster.farm.workers() == []
    (shown,) = cluster.farm.workers(departed=True)
    assert shown.state == "refused" and "0.0.1" in shown.reason


@pytest.mark.parametrize(
    ("upload", "code", "text"),
    [
        (pb.Upload(id="a" * 12, size=MAX_JOB_BYTES + 1), "OUT_OF_RANGE", "512 MiB"),
        (pb.Upload(id="a" * 12, size=9, data=b"half"), "INVALID_ARGUMENT", "incomplete"),
        (pb.Upload(id="a" * 12, size=4, data=b"junk"), "INVALID_ARGUMENT", "cannot be decoded"),
        (pb.Upload(id="a b", size=4, data=b"junk"), "INVALID_ARGUMENT", "id"),
    ],
)
def test_a_bad_upload_is_refused(cluster, channel, token, upload, code, text):
    with refused(code, text):
        FarmStub(channel).Submit(iter([upload]), metadata=metadata(token))
    assert upload.id not in [job.id for job in cluster.farm.jobs()]


def test_the_queue_has_a_limit_and_a_job_without_workers_says_so(cluster, channel, token):
    packed, stub = search_job().to_bytes(), FarmStub(channel)
    for number in range(MAX_UNFINISHED_JOBS):
        upload = pb.Upload(id=f"{number:08}", size=len(packed), data=packed)
        stub.Submit(iter([upload]), metadata=metadata(token))
    with pytest.raises(FarmError, match="limit"):
        cluster.farm.submit(search_job())
    first = cluster.farm.job(f"{0:08}").status()
    assert (first.state, first.reason, first.seconds) == ("waiting", "waiting for workers", 0)


def test_a_worker_may_start_first_and_an_identity_may_be_handed_over(tmp_path):
    with Cluster(tmp_path) as cluster, socket.create_server(("127.0.0.1", 0)) as reserved:
        cluster.address = str(Address(*reserved.getsockname()))
        cluster.token_file, health = tmp_path / "shared" / "token", tmp_path / "health"
        worker = cluster.worker("--health-file", health, "--slots=2")
        wait_until(lambda: "no join token" in cluster.log(worker))
        probe = "health", "--health-file", health
        assert [cluster.command(*probe, *more).returncode for more in ([], ["--joined"])] == [0, 1]

        assert cluster.command("identity", tmp_path / "secret").returncode == 0
        made = {path: path.stat().st_mtime_ns for path in (tmp_path / "secret").iterdir()}
        reserved.close()
        cluster.serve("--identity", tmp_path / "secret", "--share-token", cluster.token_file)
        handle = Farm(cluster.address, tmp_path / "secret" / "token").submit(search_job())
        assert fixed_part(handle.result()) == expected()
        assert made == {path: path.stat().st_mtime_ns for path in (tmp_path / "secret").iterdir()}
        wait_until(lambda: cluster.command(*probe, "--joined").returncode == 0)
        worker.terminate()
        assert worker.wait() == 0 and cluster.command(*probe).returncode == 1


def issue(folder, name, authority=None):
    """A certificate and its key as NAME.pem and NAME.key; without an authority, it is one."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string(f"CN={name}")
    issuer, signer = authority or (subject, key)
    certificate = (
        x509.CertificateBuilder(
            issuer, subject, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        .add_extension(x509.BasicConstraints(authority is None, None), critical=True)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("*.farm.example")]), False)
        .sign(signer, hashes.SHA256())
    )
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (folder / f"{name}.pem").write_bytes(certificate.public_bytes(pem))
    (folder / f"{name}.key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
    )
    return subject, key


def test_ones_own_certificate_can_be_renewed_under_the_same_token(tmp_path):
    root, tokens = issue(tmp_path, "root"), []
    authority = "--authority", tmp_path / "root.pem"
    own = "--certificate", tmp_path / "leaf.pem", "--key", tmp_path / "leaf.key"
    with Cluster(tmp_path) as cluster:
        for flags in (authority, authority, ()):
            issue(tmp_path, "leaf", root)
            coordinator = cluster.serve(*own, *flags)
            cluster.farm.ping()
            tokens.append(cluster.token_file.read_text())
            coordinator.terminate()
            assert coordinator.wait() == 0
    assert tokens[0] == tokens[1] != tokens[2]
    with pytest.raises(InputError, match="not the key"):
        load_identity(tmp_path, OwnCertificate(tmp_path / "leaf.pem", tmp_path / "root.key", None))
    issue(tmp_path, "other")
    with pytest.raises(InputError, match="did not sign"):
        load_identity(tmp_path, OwnCertificate(own[1], own[3], tmp_path / "other.pem"))


def test_ones_only_running_coordinator_is_found_and_two_are_a_question(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
    places = [Address(*server.getsockname()) for server in servers]
    tokens = [load_identity(tmp_path / str(place.port)).token for place in places]
    files = [tmp_path / str(place.port) / "token" for place in places]
    for place, file in zip(places, files, strict=True):
        discovery.leave_note(place, file)
    with pytest.raises(InputError, match="several coordinators"):
        discovery.locate(None, None)
    assert discovery.locate(f"localhost:{places[0].port}", None)[1] == tokens[0]
    assert discovery.locate(None, files[0]) == (places[0], tokens[0])
    servers[0].close()
    assert discovery.locate(None, None) == (places[1], tokens[1])
    servers[1].close()
