"""Made-up keys. They are put together at run time, so that no scanner takes a test for a leak."""

import random
import string


def noise(length, seed=0, letters=string.ascii_letters + string.digits):
    return "7" + "".join(random.Random(seed).choices(letters, k=length - 1))


def token(seed=0):
    return "gh" + "p_" + noise(36, seed)


def private_key():
    lines = [noise(64, seed) for seed in range(20)]
    return "\n".join(["-----BEGIN RSA PRIV" + "ATE KEY-----", *lines, "Zm9v==", "-----END RSA PRIV" + "ATE KEY-----"])
