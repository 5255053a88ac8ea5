-- A journal of format version 4. Never edit it: add a file for each new version.
PRAGMA application_id = 1397511489;
PRAGMA user_version = 4;
CREATE TABLE runs (
    sluid TEXT PRIMARY KEY, job_id INTEGER NOT NULL, state TEXT NOT NULL, nodes TEXT NOT NULL,
    since INTEGER NOT NULL, message TEXT NOT NULL, restart_count INTEGER, submit_time INTEGER,
    script_had_teardown INTEGER NOT NULL, job BLOB NOT NULL, jobinfo BLOB NOT NULL,
    setup_raised INTEGER NOT NULL DEFAULT 0, failed_since INTEGER, user TEXT NOT NULL DEFAULT '',
    script_hash TEXT NOT NULL DEFAULT '', setup_cause TEXT NOT NULL DEFAULT '',
    leases TEXT NOT NULL DEFAULT '');
CREATE TABLE scripts (
    role TEXT PRIMARY KEY, path TEXT NOT NULL, text BLOB NOT NULL, functions TEXT NOT NULL);
CREATE TABLE commits (count INTEGER NOT NULL, is_in_use INTEGER NOT NULL);
CREATE TABLE pause (since INTEGER NOT NULL, reason TEXT NOT NULL);
CREATE TABLE freed (
    pool TEXT, number INTEGER, turn INTEGER NOT NULL, PRIMARY KEY (pool, number)) WITHOUT ROWID;
INSERT INTO commits VALUES (7, 0);
INSERT INTO freed VALUES ('key', 2, 8), ('key', 3, 5);
INSERT INTO runs VALUES ('sBR1JB8J1YM400', 5, 'up', 'n1', 1700000000000, '', 0, NULL,
    1, X'000000076a6f625f6964000805', X'00', 0, NULL, 'someone', 'abc', '', '{"key":1}');
