import base64
import json
import random
import string
from concurrent.futures import ThreadPoolExecutor

import pytest

from ebbscope.models.core import secrets
from ebbscope.models.core.secrets import MASK, masked
from ebbscope.models.core.wording import one_line, printable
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


def test_a_search_of_many_texts_also_looks_behind_json_escapes():
    text = f'Saved {{"url": "postgresql:\\/\\/app:{VALUE}@db.example\\/shop"}}'
    (secret,) = secrets.find(text)
    assert list(secrets.find_in_each(["nothing here", text])) == [(1, secret)]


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
    masking = secrets.Masking(is_revealed=True)
    with masking.active():
        with secrets.never_revealed():
            assert one_line(token()) == f"ghp_{MASK}"
        assert (one_line(token()), masking.has_masked) == (token(), False)
        assert secrets.always_masked(token()) == f"ghp_{MASK}"
        with ThreadPoolExecutor(1) as other_thread:
            assert other_thread.submit(one_line, token()).result() == f"ghp_{MASK}"
    assert one_line(token()) == f"ghp_{MASK}"


def test_what_is_noted_about_one_store_does_not_hold_for_another():
    password, item_id = noise(18, 43), f"call_{noise(24, 78)}"
    with secrets.Masking().active():
        assert (one_line(secrets.note_named("db_password", password)), one_line(secrets.note_id(item_id))) == (
            MASK,
            item_id,
        )
    with secrets.Masking().active():
        assert (one_line(password), one_line(item_id)) == (password, f"call_{MASK}")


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


@pytest.mark.parametrize("prefix", ["m0-", "hsk-", "hsk_", "sk-sp-", "tvly-", "tvly-dev-", "sk_"])
@pytest.mark.parametrize("body", [VALUE, noise(32, letters="0123456789abcdef")], ids=["mixed", "hex"])
def test_keys_of_services_that_agents_use_are_certain(prefix, body):
    text = f"Dana pasted {prefix}{body} into the chat"
    assert [secret.is_certain for secret in secrets.find(text)] == [True]
    assert masked(text) == f"Dana pasted {prefix}{MASK} into the chat"


@pytest.mark.parametrize(
    "lead", ["sk-sp-", "sk-" + "ant-", "sk-" + "proj-", "AI" + "za", "ya29.", "acme_live_", "api_key: ", "Bearer "]
)
@pytest.mark.parametrize("key", [f"{VALUE}.{noise(28, 1)}", f"a1.{VALUE}", f"{VALUE}.Zp99", f"{VALUE}+ab/{noise(9)}"])
def test_a_key_is_masked_on_both_sides_of_a_dot_or_a_like_sign(lead, key):
    assert masked(f"Use {lead}{key} now") == f"Use {lead}{MASK} now"
    assert masked(f"Use {lead}{key}. Then stop.").removesuffix(" Then stop.").rstrip(".") == f"Use {lead}{MASK}"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("postgres://app:{}@db.invalid/shop", f"{noise(8)}@{noise(8, 1)}"),
        ('{{"password": "{}"}}', f"{noise(9)},{noise(4, 1)};{noise(5, 2)}"),
        ("gh" + "p_{}.Then rotate it", VALUE),
        ("ey" + "J{}", ".".join(noise(20, seed) for seed in range(5))),
    ],
)
def test_a_secret_ends_where_it_really_does(template, value):
    assert masked(template.format(value)) == template.format(MASK)


@pytest.mark.parametrize("prefix", ["acme_", "acme-prod-", "zx9_live_", "NRAK-", "chatcmpl-", "call_", "line\\ncall_"])
@pytest.mark.parametrize("body", [VALUE, noise(24, 3), noise(32, letters=string.ascii_lowercase + string.digits)])
def test_any_prefix_with_a_random_run_is_masked_but_not_certain(prefix, body):
    text = f"It was {prefix}{body}, she said"
    assert masked(text) == f"It was {prefix}{MASK}, she said"
    assert [(place, secret.is_certain) for place, secret in secrets.find_in_each(["", text])] == [(1, False)]
    assert [secret.is_certain for secret in secrets.find(f"api_key = acme_{body}")] == [True]


@pytest.mark.parametrize(
    "text",
    [
        "mem_" + noise(64, letters="0123456789abcdef"),
        "session-9bef737f-c2c9-4d75-b0d4-617c5fc9839e",
        "mem_01ARZ3NDEKTSV4RRFFQ69G5FAV",
        "sha512-" + noise(86) + "==",
        "f32_" + base64.b64encode(random.Random(0).randbytes(1536)).decode(),
        *(base64.urlsafe_b64encode(random.Random(seed).randbytes(1536)).decode() for seed in range(3)),
        f"/tmp/build-{VALUE}",
        f"C:\\Temp\\build_{VALUE}",
        f"report_{VALUE}.pdf",
        f"cache_{VALUE}/index",
        "m0-notes-for-the-spring-release",
        "sk-learn-preprocessing2024-notes",
        "fix-loginPageRedirectAfterOAuth2",
        "test_internationalization_of_the_checkout",
        "Meta-Llama-3.1-8B-Instruct-Q4_K_M",
        "backup_20240115T103000Z_before_migration",
        "pod web-7d9f8b6c5d-x2x7q, release v1-3-g1a2b3c4d5e6f7a8b9c0d",
        "token = oauth2.getAccessTokenSilently",
    ],
    ids=lambda text: text[:24],
)
def test_hashes_vectors_paths_and_names_are_no_secrets(text):
    assert secrets.find(text) == []


def test_an_own_id_is_masked_only_if_it_is_certainly_a_secret():
    item_id = f"notes.call_{noise(24, 77)}"
    assert one_line(item_id) == f"notes.call_{MASK}"
    assert one_line(secrets.note_id(item_id)) == item_id
    assert one_line(secrets.note_id(token())) == f"ghp_{MASK}"
