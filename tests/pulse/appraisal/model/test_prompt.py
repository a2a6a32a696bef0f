import pytest

from pulse.appraisal.model.prompt import mask


@pytest.mark.parametrize(
    ("before", "secret"),
    [
        ("use ", "ghp_" + "a1B2" * 9),
        ("密钥是", "sk-" + "abcd" * 5),
        ("", "AKIA" + "ABCDEFGH" * 2),
        ("", f"{'Mz' * 12}.GaBcDe.{'xy' * 19}"),
        ("", "0123456789abcdef" * 2),
        ("password: ", "hunter22"),
        ("my password is: ", "hunter22"),
        ("api_key  =  ", "abcd1234efgh"),
        ("my key is ", "a1b2c3d4e5"),
        ("Authorization: Basic ", "dXNlcjpwYXNz"),
        ("export PASS=", "s3cr3t!"),
        ("Bearer ", "opensesame"),
        ("", "-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----"),
    ],
)
def test_key_like_strings_are_masked(before, secret):
    assert mask(f"{before}{secret} thanks") == f"{before}[secret] thanks"


def test_ordinary_words_are_not_masked():
    text = "The task-scheduler's key is patience: internationalization is risk-management, see v1.2.3."
    assert mask(text) == text
