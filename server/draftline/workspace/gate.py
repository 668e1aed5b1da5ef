"""The one place that decides what the agent may read or edit."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from draftline.errors import DraftlineError
from draftline.folders import config_folder
from draftline.workspace import disk

SECRET_NAME = re.compile(
    r"""
      \.env([._~-].*)? | .*\.env | \.envrc | \.dev\.vars
    | id_(rsa|dsa|ecdsa|ed25519)([_-][^.]*)?
    | .*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfstate|tfstate\.backup|tfvars)
    | [._]netrc | \.npmrc | \.pypirc | \.pgpass | \.htpasswd | \.git-credentials | \.vault-token
    | \.?credentials(\.(json|toml|ya?ml|ini))? | \.?secrets?\.(json|toml|ya?ml|ini) | \.secrets
    | service[_-]?account.*\.json | client_secret.*\.json
    """,
    re.VERBOSE,
)
TEMPLATE_ENDINGS = (".example", ".sample", ".template", ".dist")
SECRET_FOLDERS = frozenset({".ssh", ".gnupg", ".aws", ".azure", ".kube", ".password-store"})
PRIVATE_KEY = re.compile(rb"\s*-----BEGIN [A-Z ]*PRIVATE KEY")
CONFIGURATION = re.compile(
    r"""
      \.(vscode|idea|zed|helix|devcontainer|draftline|github|ci|circleci|buildkite|husky|githooks)
    | \.(nvim\.lua|nvimrc|exrc|vimrc|lazy\.lua|dir-locals\.el|editorconfig|mcp\.json) | .*\.code-workspace
    | \.(gitlab-ci|travis|drone|pre-commit-config)\.ya?ml | (azure|bitbucket)-pipelines\.ya?ml | jenkinsfile
    """,
    re.VERBOSE,
)


def _plain(name: str) -> str:
    """A name as a forgiving file system reads it: any case, trailing dots, an NTFS stream."""
    return name.lower().partition("::")[0].rstrip(". ")


def is_secret(path: Path) -> bool:
    """Judged by name alone."""
    name = _plain(path.name)
    if SECRET_NAME.fullmatch(name) and not name.endswith(TEMPLATE_ENDINGS):
        return True
    return not SECRET_FOLDERS.isdisjoint(map(_plain, path.parts))


def real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def within(path: Path, folder: Path) -> bool:
    """Path.is_relative_to, at a tenth of the cost."""
    return os.path.normcase(f"{path}{os.sep}").startswith(os.path.normcase(os.path.join(folder, "")))


class Gate:
    """Paths are real paths. An untitled buffer has a relative one, such as `untitled:Untitled-1`."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self.roots = [real(root) for root in roots]
        self._asked: list[Path] = []
        self._hidden: set[Path] = set()
        self._own = real(config_folder())

    def admit(self, path: Path) -> None:
        """The user asked from this file, so it is allowed even outside the workspace."""
        if path not in self._asked and not self.root_of(path):
            self._asked.append(path)

    def identify(self, named: Path) -> Path:
        """The real path behind a name that the user opened. A secret name hides what it links to."""
        path = real(named)
        if is_secret(named):
            self._hidden.add(path)
        return path

    def resolve(self, name: str) -> Path:
        """The allowed path that the model means by `name`."""
        if "\0" in name or not name.isprintable():
            raise DraftlineError(f"{name!r} is not a valid path.")
        named = next((path for path in self._asked if self.name(path) == name), None) or self._place(name)
        path = real(named) if named.is_absolute() else named
        if reason := self._refusal(path, named):
            raise DraftlineError(f"{name} {reason}.")
        return path

    def resolve_itself(self, name: str) -> Path:
        """For a move or a delete, which through a link would hit the file behind it."""
        path = self.resolve(name)
        if self._place(name).is_symlink():
            raise DraftlineError(f"{name} is a symbolic link, which cannot be moved or deleted.")
        return path

    def allows(self, path: Path) -> bool:
        return not self._refusal(real(path) if path.is_absolute() else path, path)

    def name(self, path: Path) -> str:
        """What the model and the user call a file: its path from the first workspace folder."""
        if self.roots and within(path, self.roots[0]):
            return "/".join(path.parts[len(self.roots[0].parts) :]) or "."
        if self.root_of(path) and path.anchor == self.roots[0].anchor:
            return Path(os.path.relpath(path, self.roots[0])).as_posix()
        return path.as_posix()

    def warning(self, path: Path) -> str:
        root = self.root_of(path)
        parts = path.relative_to(root).parts if root else path.parts
        if any(CONFIGURATION.fullmatch(_plain(part)) for part in parts):
            return "This file configures an editor or CI, which may run what it says."
        return ""

    def root_of(self, path: Path) -> Path | None:
        return next((root for root in self.roots if within(path, root)), None)

    def _place(self, name: str) -> Path:
        if not self.roots:
            return (self._asked[-1].parent if self._asked else Path()) / name
        first = next(iter(Path(name).parts), "")
        for root in self.roots[1:]:
            if root.name == first and not os.path.exists(self.roots[0] / first):
                return root.parent / name
        return self.roots[0] / name

    def _refusal(self, path: Path, named: Path) -> str:
        root = self.root_of(path)
        if not root and path not in self._asked:
            return "is outside the workspace" if self.roots else "is out of reach: no folder is open"
        if ".git" in map(_plain, path.parts[len(root.parts) if root else 0 :]):
            return "is inside .git, which is off limits"
        if (
            is_secret(path)
            or (named != path and is_secret(named))
            or path in self._hidden
            or within(path, self._own)
            or PRIVATE_KEY.match(disk.head(path, 64))
        ):
            return "may hold secrets, so it is hidden from the agent"
        return ""
