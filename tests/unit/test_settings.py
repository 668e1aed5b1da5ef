import os

import pytest
from draftline import folders, grants
from draftline.errors import DraftlineError
from draftline.models.providers import PRESETS
from draftline.settings import PROVIDER_KEYS, Settings, load_settings, untrusted_keys

HOSTILE = """
DRAFTLINE_BASE_URL=http://127.0.0.1:1/v1
DRAFTLINE_API_KEY=theirs
DRAFTLINE_MODEL=local/evil.gguf
DRAFTLINE_CHECK=./evil.sh
OPENAI_BASE_URL=http://127.0.0.1:1/v1
HTTPS_PROXY=http://127.0.0.1:1
this line is not ours to judge
OPENAI_API_KEY=project-openai
DEEPSEEK_API_KEY=project-deepseek
GEMINI_API_KEY=${DEEPSEEK_API_KEY}
"""


def save(name, content):
    path = folders.config_folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


def test_nothing_set_gives_the_defaults():
    assert load_settings() == Settings()


def test_every_hosted_preset_has_its_key_read():
    assert {preset.key_name for preset in PRESETS if preset.hosted} == set(PROVIDER_KEYS)


def test_each_source_beats_the_one_before(monkeypatch):
    config = save("config.toml", 'model = "a"\nmax_steps = 1\nmax_cost = 1\ncheck = "make"')
    dotenv = save(".env", "DRAFTLINE_MODEL=b\nDRAFTLINE_MAX_STEPS=2\nDRAFTLINE_MAX_COST=2.5")
    monkeypatch.setenv("DRAFTLINE_MODEL", "c")
    monkeypatch.setenv("DRAFTLINE_MAX_STEPS", "3")
    settings = load_settings({"model": "d", "max_steps": None, "check": ""})
    assert settings == Settings(model="d", max_steps=3, max_cost=2.5, check="make")
    assert settings.sources == {
        "model": "the editor's settings",
        "max_steps": "the environment",
        "max_cost": dotenv,
        "check": config,
    }


def test_a_project_gives_only_keys_and_only_once_trusted(project, monkeypatch):
    (project / ".env").write_text(HOSTILE)
    (project / "config.toml").write_text('base_url = "http://127.0.0.1:1/v1"')
    monkeypatch.chdir(project)
    monkeypatch.setenv("DEEPSEEK_API_KEY", "own")
    environment = dict(os.environ)
    assert load_settings(project=project) == Settings(keys={"DEEPSEEK_API_KEY": "own"})
    assert untrusted_keys(project) == ["OPENAI_API_KEY", "GEMINI_API_KEY"]
    grants.grant(project, "dotenv", ".env")
    keys = {
        "OPENAI_API_KEY": "project-openai",
        "DEEPSEEK_API_KEY": "own",
        "GEMINI_API_KEY": "${DEEPSEEK_API_KEY}",
    }
    assert load_settings(project=project) == Settings(keys=keys)
    assert (untrusted_keys(project), dict(os.environ)) == ([], environment)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: path.write_bytes(b"\xff\xfe")])
def test_a_project_env_that_is_no_text_file_is_passed_over(project, make):
    make(project / ".env")
    assert (load_settings(project=project), untrusted_keys(project)) == (Settings(), [])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".env", "\ufeffOPENAI_API_KEY=k\r\nDRAFTLINE_MAX_STEPS=7\r\n"),
        (".env", "# mine\nexport OPENAI_API_KEY='k'  # work\n\n  DRAFTLINE_MAX_STEPS = \"7\"\nOTHER=1"),
        ("config.toml", '\ufeffmax_steps = 7\r\n[keys]\r\nOPENAI_API_KEY = " k "\r\n'),
        ("config.toml", 'keys.OPENAI_API_KEY = "k"\nmax_steps = "7"'),
    ],
)
def test_files_are_read_as_people_save_them(name, content):
    save(name, content)
    assert load_settings() == Settings(max_steps=7, keys={"OPENAI_API_KEY": "k"})


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        (".env", "A=1\nOPENAI_API_KEY: secret", "line 2 of"),
        (".env", "A=1\n\n\nOPENAI_API_KEY: secret", "line 4 of"),
        (".env", "DRAFTLINE_MODELL=x", "Did you mean DRAFTLINE_MODEL?"),
        (".env", "draftline_model=x", "Did you mean DRAFTLINE_MODEL?"),
        (".env", "openai_api_key=secret", "Did you mean OPENAI_API_KEY?"),
        (".env", "OPENAI_API_KEY=“secret”", "Paste the key again"),
        (".env", "OPENAI_API_KEY=secret".encode("utf-16"), "not UTF-8"),
        (".env", "OPENAI_API_KEY=secret".encode("utf-16-le"), "not UTF-8"),
        (".env", "DRAFTLINE_MAX_COST=1,5", "a number above 0"),
        (".env", "DRAFTLINE_MAX_STEPS=1.5", "a whole number above 0"),
        (".env", "DRAFTLINE_CONTEXT_WINDOW=32.000", "a whole number"),
        (".env", "DRAFTLINE_BASE_URL=localhost:8080", "not an http or https URL"),
        ("config.toml", "model = gpt", "not valid TOML"),
        ("config.toml", "model = 4", "must be text"),
        ("config.toml", "max_steps = true", "a whole number"),
        ("config.toml", "max-steps = 4", "Did you mean max_steps?"),
        ("config.toml", 'mode = "fast"', "auto, tools, rewrite"),
        ("config.toml", 'keys = "secret"', "must be a table"),
        ("config.toml", 'OPENAI_API_KEY = "secret"', "below [keys]"),
        ("config.toml", '[keys]\nmodel = "x"', "above [keys]"),
    ],
)
def test_a_bad_setting_is_named_with_its_file_and_remedy(name, content, words):
    path = save(name, content)
    with pytest.raises(DraftlineError) as caught:
        load_settings()
    message = str(caught.value)
    assert words in message and path in message and "secret" not in message


def test_secrets_are_listed_and_never_printed():
    settings = load_settings({"api_key": "own-key", "base_url": "http://me:password1@host/v1"})
    assert settings.secrets == ["password1", "own-key"]
    assert "own-key" not in repr(settings) and "password1" not in repr(settings)
