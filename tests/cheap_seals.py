"""Writes age files whose passphrase takes little work to try.

pyrage tunes scrypt to take a second or more, and has no setting for that. It opens these files as it opens its own.
"""

import base64
import hashlib
import hmac
import os

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

WORK_FACTOR = 4
CHUNK = 64 * 1024


def _base64(data):
    return base64.b64encode(data).rstrip(b"=")


def _header(file_key, passphrase):
    salt = os.urandom(16)
    labelled_salt = b"age-encryption.org/v1/scrypt" + salt
    wrapping_key = hashlib.scrypt(passphrase.encode(), salt=labelled_salt, n=2**WORK_FACTOR, r=8, p=1, dklen=32)
    wrapped = ChaCha20Poly1305(wrapping_key).encrypt(bytes(12), file_key, None)
    lines = b"age-encryption.org/v1\n-> scrypt %s %d\n%s\n---" % (_base64(salt), WORK_FACTOR, _base64(wrapped))
    signature = hmac.digest(HKDF(SHA256(), 32, None, b"header").derive(file_key), lines, "sha256")
    return b"%s %s\n" % (lines, _base64(signature))


def encrypt(plain, passphrase):
    """Do what `pyrage.passphrase.encrypt` does."""
    file_key = os.urandom(16)
    nonce = os.urandom(16)
    cipher = ChaCha20Poly1305(HKDF(SHA256(), 32, nonce, b"payload").derive(file_key))
    parts = [_header(file_key, passphrase), nonce]
    for number, start in enumerate(range(0, len(plain) or 1, CHUNK)):
        is_last = start + CHUNK >= len(plain)
        parts.append(cipher.encrypt(number.to_bytes(11) + bytes([is_last]), plain[start : start + CHUNK], None))
    return b"".join(parts)
