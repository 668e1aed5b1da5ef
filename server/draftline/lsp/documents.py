"""The editor's documents: from URIs and LSP changes to paths and buffers, and back."""

from pathlib import Path
from urllib.parse import unquote

from lsprotocol import types
from pygls import uris

from draftline.errors import DraftlineError
from draftline.lsp.positions import to_index
from draftline.workspace.buffer import Buffer, Point
from draftline.workspace.lines import split
from draftline.workspace.workspace import Workspace


def local_path(uri: str) -> Path | None:
    path = uris.to_fs_path(uri) if uri.startswith("file:") else None
    return Path(path) if path else None


class Documents:
    def __init__(self, workspace: Workspace, encoding: str) -> None:
        self.workspace, self.encoding = workspace, encoding
        self.folders: dict[Path, Path] = {}  # each real root, as the editor spells it
        self.last_uri = ""  # the document that the user was last seen in
        self._open: dict[str, Buffer] = {}
        self._uris: dict[Buffer, str] = {}

    def path(self, uri: str) -> Path | None:
        """None for a document that is no file, such as a diff or a terminal."""
        if buffer := self._open.get(uri):
            return buffer.path
        if uri.startswith("untitled:"):
            return Path(unquote(uri))
        named = local_path(uri)
        # Neovim calls a buffer with no name `file://`.
        if not named or named == Path(named.anchor) or not named.is_absolute():
            return Path("untitled:buffer") if uri.rstrip("/") == "file:" else None
        return self.workspace.gate.identify(named)

    def need_path(self, uri: str) -> Path:
        if not (path := self.path(uri)):
            raise DraftlineError(
                f"{uri} is not a file or an untitled buffer, so Draftline cannot work on it."
            )
        return path

    def uri(self, path: Path) -> str:
        """The editor's own URI for an open file; for a closed one, its path as the editor knows it."""
        if buffer := self.workspace.buffers.get(path):
            return self._uris[buffer]
        if root := self.workspace.gate.root_of(path):
            path = self.folders.get(root, root) / path.relative_to(root)
        return path.as_uri() if path.is_absolute() else path.as_posix()

    def point(self, buffer: Buffer, position: types.Position) -> Point:
        return Point(position.line, to_index(buffer.line(position.line), position.character, self.encoding))

    def did_open(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        if path := self.path(document.uri):
            self._uris.pop(self._open.get(document.uri, Buffer(path, [])), None)
            buffer = self._open[document.uri] = Buffer(path, split(document.text), document.version)
            self._uris[buffer] = document.uri
            self.workspace.open(buffer)
            self.note_visit(document.uri)

    def did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        if not (buffer := self._open.get(params.text_document.uri)):
            return
        self.note_visit(params.text_document.uri)
        buffer.version = params.text_document.version
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                start, end = self.point(buffer, change.range.start), self.point(buffer, change.range.end)
                self.workspace.edit(buffer, start, end, change.text)
            else:
                self.workspace.replace(buffer, change.text)
        self.workspace.edited(buffer)

    def did_close(self, params: types.DidCloseTextDocumentParams) -> None:
        if buffer := self._open.pop(params.text_document.uri, None):
            del self._uris[buffer]
            if self.last_uri == params.text_document.uri:
                self.last_uri = ""
            self.workspace.close(buffer)
            for twin in self._open.values():
                if twin.path == buffer.path and twin.path not in self.workspace.buffers:
                    self.workspace.open(twin)

    def did_save(self, params: types.DidSaveTextDocumentParams) -> None:
        self.note_visit(params.text_document.uri)

    def note_visit(self, uri: str) -> None:
        # A guess must not admit a file from outside the workspace.
        if (
            uri != self.last_uri
            and (buffer := self._open.get(uri))
            and self.workspace.gate.allows(buffer.path)
        ):
            self.last_uri = uri

    def did_rename(self, params: types.RenameFilesParams) -> None:
        for rename in params.files:
            if (old := self.path(rename.old_uri)) and (new := self.path(rename.new_uri)):
                self.workspace.renamed(old, new)

    def did_change_folders(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        gone = [local_path(folder.uri) for folder in params.event.removed]
        kept = [named for named in self.folders.values() if named not in gone]
        self.set_folders([*kept, *filter(None, (local_path(folder.uri) for folder in params.event.added))])

    def set_folders(self, folders: list[Path]) -> None:
        self.folders = {folder.resolve(): folder for folder in folders}
        self.workspace.gate.roots[:] = self.folders
