-- History as version 1 stored it. Never change this file: every later release must open it.
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE conversations (
    id TEXT PRIMARY KEY, project TEXT NOT NULL, client TEXT NOT NULL,
    title TEXT NOT NULL, updated REAL NOT NULL
);
INSERT INTO "conversations" VALUES('b4e477be','PROJECT','editor','wrong',1.79902764396422219271e+09);
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE, event TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'b4e477be','{"type": "asked", "turn": 1, "prompt": "wrong", "file": "a.txt", "read_only": false, "files": []}');
INSERT INTO "events" VALUES(2,'b4e477be','{"type": "found", "name": "a.txt", "text": "one\ntwo\n"}');
INSERT INTO "events" VALUES(3,'b4e477be','{"type": "switched", "model": "scripted"}');
INSERT INTO "events" VALUES(4,'b4e477be','{"type": "sent", "text": "wrong", "context": "<file path=\"a.txt\">\none\ntwo\n</file>", "images": []}');
INSERT INTO "events" VALUES(5,'b4e477be','{"type": "replied", "message": {"text": "Withdrawn.", "calls": [], "reasoning": "", "model": "scripted", "replay": {}}, "usage": {"input": 681, "cached": 0, "output": 10, "cost": null}}');
INSERT INTO "events" VALUES(6,'b4e477be','{"type": "ended", "turn": 1, "outcome": "done", "text": "Finished: no changes proposed.", "changed": []}');
INSERT INTO "events" VALUES(7,'b4e477be','{"type": "withdrawn", "turn": 1}');
INSERT INTO "events" VALUES(8,'b4e477be','{"type": "asked", "turn": 2, "prompt": "shout two", "file": "a.txt", "read_only": false, "files": []}');
INSERT INTO "events" VALUES(9,'b4e477be','{"type": "found", "name": "a.txt", "text": "one\ntwo\n"}');
INSERT INTO "events" VALUES(10,'b4e477be','{"type": "switched", "model": "scripted"}');
INSERT INTO "events" VALUES(11,'b4e477be','{"type": "sent", "text": "shout two", "context": "<file path=\"a.txt\">\none\ntwo\n</file>", "images": [{"media_type": "image/gif", "data": "R0lG"}]}');
INSERT INTO "events" VALUES(12,'b4e477be','{"type": "result", "call_id": "call_1", "text": "Edited.", "failed": false}');
INSERT INTO "events" VALUES(13,'b4e477be','{"type": "found", "name": "b.txt", "text": "b\n"}');
INSERT INTO "events" VALUES(14,'b4e477be','{"type": "result", "call_id": "call_2", "text": "Edited.", "failed": false}');
INSERT INTO "events" VALUES(15,'b4e477be','{"type": "replied", "message": {"text": "Here. [done]", "calls": [{"id": "call_1", "name": "edit_file", "arguments": {"path": "a.txt", "old_str": "two", "new_str": "TWO"}, "fault": ""}, {"id": "call_2", "name": "move_file", "arguments": {"path": "b.txt", "to": "c.txt"}, "fault": ""}], "reasoning": "", "model": "scripted", "replay": {}}, "usage": {"input": 706, "cached": 0, "output": 10, "cost": null}}');
INSERT INTO "events" VALUES(16,'b4e477be','{"type": "ended", "turn": 2, "outcome": "done", "text": "2 changes proposed in 2 files: check not run.", "changed": ["a.txt", "b.txt"]}');
CREATE TABLE proposals (
    conversation TEXT NOT NULL REFERENCES conversations ON DELETE CASCADE,
    path TEXT NOT NULL, hunks INTEGER NOT NULL, file TEXT NOT NULL,
    PRIMARY KEY (conversation, path)
);
INSERT INTO "proposals" VALUES('b4e477be','PROJECT/a.txt',1,'{"path": "PROJECT/a.txt", "base": ["one\n", "two\n"], "exists": true, "hunks": [{"old": ["two\n"], "new": ["TWO\n"], "above": ["one\n"], "below": [], "start": 1, "end": 2, "turn": 2, "kind": "edit", "conflict": false, "confirm": false, "to": null}]}');
INSERT INTO "proposals" VALUES('b4e477be','PROJECT/b.txt',1,'{"path": "PROJECT/b.txt", "base": ["b\n"], "exists": true, "hunks": [{"old": [], "new": [], "above": [], "below": [], "start": 0, "end": 0, "turn": 2, "kind": "move", "conflict": false, "confirm": false, "to": "PROJECT/c.txt"}]}');
CREATE INDEX events_by_conversation ON events (conversation);
COMMIT;
