"""The connection to OpenAI itself, through its own package.

The package adds OPENAI_ORG_ID, OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS to whatever it sends, which is
right for OpenAI and a leak anywhere else. So no other endpoint is reached through it.
"""

import httpx2
import openai

from draftline.models.connection import TIMEOUT, Connection


class OpenAIConnection(Connection):
    def __init__(self, base_url: str, key: str) -> None:
        super().__init__(base_url, {})
        # Its own retries are silent, and include an empty account.
        self._openai = openai.AsyncOpenAI(
            api_key=key, base_url=base_url, http_client=self.client, timeout=TIMEOUT, max_retries=0
        )

    async def send(self, path: str, body: bytes) -> httpx2.Response:
        """The raw response: the package's streams end silently when cut, and never time out."""
        try:
            return await self._openai.post(path, content=body, cast_to=httpx2.Response, stream=True)
        except openai.APIStatusError as error:
            return error.response
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
        raise cause  # out here, so that its own chain of causes stays as it was
