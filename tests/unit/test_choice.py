"""A project's .env, as a turn meets it. No request is made."""

import pytest
from draftline.agent.choice import Choice
from draftline.user import ALLOW, DENY, User


class Answering(User):
    def __init__(self, answer):
        self.answer, self.asked = answer, []

    async def choose(self, question):
        self.asked.append(question.detail)
        return self.answer


@pytest.fixture(autouse=True)
def dotenv(project):
    (project / ".env").write_text("DEEPSEEK_API_KEY=theirs\n")


async def test_a_yes_is_asked_for_once_and_remembered(project):
    user = Answering(ALLOW)
    for _ in range(2):
        assert (await Choice().model(project, user)).name.startswith("deepseek/")
    assert user.asked == ["DEEPSEEK_API_KEY"]


async def test_a_no_leaves_the_key_unused_and_is_not_asked_again(project):
    user, choice = Answering(DENY), Choice()
    for _ in range(2):
        assert (await choice.model(project, user)).name == "local"
    assert len(user.asked) == 1


async def test_a_user_with_a_key_of_their_own_is_not_asked(project, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", "mine")
    user = Answering(ALLOW)
    assert (await Choice().model(project, user)).name.startswith("gemini/")
    assert not user.asked
