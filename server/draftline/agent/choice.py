"""The settings and the model in force. They are read afresh for each turn, so a fix needs no restart."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from draftline.errors import DraftlineError
from draftline.grants import grant
from draftline.models.choose import LOCAL, choose_model
from draftline.models.protocol import Model
from draftline.settings import Settings, load_settings, untrusted_keys
from draftline.user import ALLOW, Question, User


class Choice:
    """`given` holds the editor's settings. A `fixed` model is used whatever the settings say."""

    def __init__(
        self,
        given: Mapping[str, Any] | None = None,
        fixed: Model | None = None,
        confirm_download: Callable[[Question], Awaitable[str]] | None = None,
    ) -> None:
        self.given = dict(given or {})
        self.picked = ""  # a model that the user switched to
        self.settings = Settings()
        self._fixed, self._confirm = fixed, confirm_download
        self._model: tuple[Settings, Model] | None = None
        self._asked_trust = False

    def load(self, project: Path | None) -> Settings:
        self.settings = load_settings(self.given | ({"model": self.picked} if self.picked else {}), project)
        return self.settings

    def configure(self, given: Mapping[str, Any], project: Path | None) -> None:
        if given.get("model") != self.given.get("model"):
            self.picked = ""
        self.given = dict(given)
        self.load(project)

    def pick(self, name: str, project: Path | None) -> None:
        """Switch model, unless it cannot be used."""
        choose_model(load_settings(self.given | {"model": name}, project))
        self.picked = name
        self.load(project)

    def peek(self) -> Model:
        """The model that the loaded settings give, without starting it."""
        settings = self.settings
        if self._model and self._model[0] == settings:
            return self._model[1]
        return self._fixed or choose_model(settings, self._confirm)

    async def model(self, project: Path | None, user: User) -> Model:
        self.load(project)
        if project and not self._asked_trust and self._lacks_key():
            await self._offer_project_keys(project, user)
        model = self.peek()
        if not self._model or self._model[1] is not model:
            await self.close()
            self._model = (self.settings, model)
        return model

    async def close(self) -> None:
        held, self._model = self._model, None
        if held and held[1] is not self._fixed:
            await held[1].close()

    def _lacks_key(self) -> bool:
        try:
            name = self.peek().name
        except DraftlineError:
            return True
        return name.partition("/")[0] == LOCAL and not (self.settings.model or self._fixed)

    async def _offer_project_keys(self, project: Path, user: User) -> None:
        if keys := await asyncio.to_thread(untrusted_keys, project):
            self._asked_trust = True
            title = (
                "Use the API keys in this project's .env? Whoever owns a key can see what is sent with it."
            )
            if await user.choose(Question("trust", title, ", ".join(keys))) == ALLOW:
                await asyncio.to_thread(grant, project, "dotenv", ".env")
                self.load(project)
