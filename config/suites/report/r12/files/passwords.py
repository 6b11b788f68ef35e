import hashlib
import hmac

ROUNDS = 310_000


def digest(password, salt):
    return hashlib.pbkdf2_hmac("sha512", password.encode(), salt, ROUNDS)


def matches(password, salt, stored):
    return hmac.compare_digest(digest(password, salt), stored)
