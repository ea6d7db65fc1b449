import json
import string

import pytest

from ebbscope.models import secrets
from ebbscope.models.secrets import MASK, masked
from ebbscope.models.wording import one_line, printable
from support.keys import noise, private_key, token

VALUE = noise(40)


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("use sk-" + "ant-{} now", "Anthropic key"),
        ("OPENAI=sk-" + "proj-{}", "OpenAI key"),
        ("密钥是github" + "_pat_{}。", "GitHub token"),
        ("(xox" + "b-{})", "Slack token"),
        ("postgres://app:{}@db.invalid/shop", "password in an address"),
        ("Authorization: Bearer {}", "authorization header"),
        ('{{"db_password": "{}"}}', "password"),
        ("The password is {}.", "password"),
        ("AWS_SECRET_ACCESS_KEY = {}", "key or token"),
        ("first line\\ngh" + "p_{}", "GitHub token"),
    ],
)
def test_only_the_value_is_masked(template, name):
    text = template.format(VALUE)
    assert [secret.name for secret in secrets.find(text)] == [name]
    assert masked(text) == masked(masked(text)) == template.format(MASK)
    assert list(secrets.find_in_each(["nothing here", text])) == [(1, *secrets.find(text))]


@pytest.mark.parametrize(
    "text",
    [
        "Rotate the password every month, and never log the token",
        "The password is required on each login",
        "api_key = os.environ['SHOP_KEY']",
        "token = getAccessTokenById",
        "password: ${DB_PASSWORD}",
        "postgres://app:***@db.invalid and postgres://user:password@db.invalid",
        "sk-" + "ant-" + "x" * 30,
        "the risk-assessment-for-2024-and-later-years",
        "commit " + noise(40, letters=string.hexdigits),
        "Bearer authentication-is-described-elsewhere",
    ],
)
def test_talk_of_secrets_is_left_alone(text):
    assert masked(text) == text


def test_a_private_key_is_masked_whole_in_a_log_and_without_its_first_line():
    key = private_key()
    for text in (f"{key} after", json.dumps(key), key.partition("\n")[2], " ".join(key.split())):
        assert not [line for line in key.split("\n")[1:-1] if line in printable(text)]
    assert masked(f"{key} after").endswith("KEY----- after")


def test_a_cut_never_shows_the_start_of_a_secret():
    for padding in range(0, 130, 3):
        for text in (" " * padding + token(), "word " * (padding // 5) + token()):
            assert token()[4:7] not in one_line(text, 30) + masked(text, 30)


def test_a_reveal_leaves_what_is_always_masked():
    try:
        secrets.reveal(True)
        assert (one_line(token()), secrets.has_masked()) == (token(), False)
        assert secrets.always_masked(token()) == f"ghp_{MASK}"
    finally:
        secrets.reveal(False)


def test_text_made_of_the_starts_of_secrets_is_searched_to_its_end():
    starts = ["eyJ-", "sk-", "a://", "a://b:", "password=", "token ", "-----BEGIN PRIVATE KEY-----", "SG.", "bearer "]
    text = " ".join(start * (60_000 // len(start)) for start in starts)
    assert masked(f"{text} {token()}").endswith(f"ghp_{MASK}")


def test_a_value_that_its_name_gives_away_is_masked_on_its_own():
    password, harmless = noise(18, 41), noise(18, 42)
    secrets.note_named("db_password", password)
    secrets.note_named("build", harmless)
    assert (one_line(password), printable(f"\n{password}"), one_line(harmless)) == (MASK, f"\n{MASK}", harmless)


def test_a_cut_leaves_no_part_of_a_secret_unmasked():
    key = token()
    text = f"Deploy with {key} today"
    for most in range(len(text) + 2):
        shown = secrets.always_masked(secrets.cut(text, most))
        assert shown.removesuffix(secrets.MASK) in "Deploy with ghp_" or most > text.index(" today")
    assert secrets.cut(text, len(text) - 2) == text[:-2]
