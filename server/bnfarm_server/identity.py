"""A coordinator's key, certificate and secret: made on first start, or handed to it."""

import hmac
import secrets
import ssl
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from bnfarm.errors import InputError
from bnfarm.wire.token import Token, write_private

TOKEN_FILE, KEY_FILE = "token", "key.pem"

_NAME = "bnfarm"
# A farm trusts this one certificate, so an expiry would only stop it. The early start allows for
# workers whose clocks are behind.
_VALID_BEFORE, _VALID_AFTER = timedelta(days=365), timedelta(days=365 * 50)
_PEM = serialization.Encoding.PEM


@dataclass(frozen=True)
class OwnCertificate:
    certificate: Path
    key: Path
    authority: Path | None


@dataclass(frozen=True)
class Identity:
    key: bytes = field(repr=False)
    chain: bytes
    token: Token

    @property
    def dashboard_token(self) -> str:
        """It lasts through restarts, and the secret cannot be worked out from it."""
        return hmac.new(self.token.secret.encode(), b"dashboard", "sha256").hexdigest()[:32]


def load_identity(folder: Path, own: OwnCertificate | None = None) -> Identity:
    """The identity in a folder. What it lacks is made, and nothing else is written."""
    if own is None:
        if not (folder / KEY_FILE).exists():
            write_private(folder / KEY_FILE, _self_signed())
        own = OwnCertificate(folder / KEY_FILE, folder / KEY_FILE, None)
    key, chain = _read_pair(own)
    trusted = _certificates(own.authority) if own.authority else chain
    if own.authority and not {link.issuer for link in chain} & {root.subject for root in trusted}:
        problem = f"this authority did not sign {own.certificate}"
        raise InputError(problem, "Give the right one, or none.", str(own.authority))
    path = folder / TOKEN_FILE
    earlier = Token.read(path) if path.exists() else None
    secret = earlier.secret if earlier else secrets.token_urlsafe(32)
    token = Token(secret, _pem(trusted).decode(), _name(chain[0], own.certificate))
    if token != earlier:
        token.write(path)
    return Identity(key, _pem(chain), token)


def _self_signed() -> bytes:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, _NAME)])
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _VALID_BEFORE)
        .not_valid_after(now + _VALID_AFTER)
        .add_extension(x509.SubjectAlternativeName([x509.DNSName(_NAME)]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(
        _PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return private + certificate.public_bytes(_PEM)


def _read_pair(own: OwnCertificate) -> tuple[bytes, list[x509.Certificate]]:
    chain = _certificates(own.certificate)
    try:
        # gRPC would only say that it cannot bind the port.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(own.certificate, own.key, b"")
    except ssl.SSLError:
        problem = f"this is not the key of {own.certificate}"
        raise InputError(problem, "Give it as PEM, with no password.", str(own.key)) from None
    if chain[0].not_valid_after_utc < datetime.now(UTC):
        raise InputError("the certificate has expired", "Renew it.", str(own.certificate))
    return own.key.read_bytes(), chain


def _certificates(path: Path) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(path.read_bytes())
    except ValueError:
        raise InputError("the file holds no certificate", "Give it as PEM.", str(path)) from None


def _pem(certificates: list[x509.Certificate]) -> bytes:
    return b"".join(certificate.public_bytes(_PEM) for certificate in certificates)


def _name(certificate: x509.Certificate, path: Path) -> str:
    for extension in certificate.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            for name in extension.value:
                if isinstance(name, x509.DNSName | x509.IPAddress):
                    return str(name.value).replace("*", _NAME)
    for attribute in certificate.subject.get_attributes_for_oid(NameOID.COMMON_NAME):
        return str(attribute.value)
    raise InputError("the certificate names no host", "Give it a subjectAltName.", str(path))
