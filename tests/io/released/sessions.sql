-- A database that cuelens 0.1.0 wrote for task.toml, as SQL. Never write it again with a later version.
-- The session of 007 is finished, and Zoë has stopped among her ratings.
PRAGMA application_id = 1129661772;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE ratings (  -- NULL until they are given
    session_id INTEGER NOT NULL REFERENCES sessions,
    block INTEGER NOT NULL,
    trial INTEGER NOT NULL,
    card INTEGER NOT NULL,
    probability REAL,
    importance REAL,
    PRIMARY KEY (session_id, block, card)
);
INSERT INTO "ratings" VALUES(1,1,2,1,0.1,0.3);
INSERT INTO "ratings" VALUES(1,1,2,2,0.2,0.4);
INSERT INTO "ratings" VALUES(1,2,4,1,0.5,0.7);
INSERT INTO "ratings" VALUES(1,2,4,2,0.6,0.8);
INSERT INTO "ratings" VALUES(2,1,2,1,NULL,NULL);
INSERT INTO "ratings" VALUES(2,1,2,2,0.9,NULL);
INSERT INTO "ratings" VALUES(2,2,4,1,NULL,NULL);
INSERT INTO "ratings" VALUES(2,2,4,2,NULL,NULL);
CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    token TEXT NOT NULL UNIQUE,
    participant TEXT NOT NULL,
    session INTEGER NOT NULL,
    "group" TEXT NOT NULL,
    positions TEXT NOT NULL,  -- JSON: the card at each place on the screen
    UNIQUE (participant, session)
);
INSERT INTO "sessions" VALUES(1,'HzL74eEPKTqL2NJrtKtbsda7ycRgU0bA','007',1,'patient','[0, 1]');
INSERT INTO "sessions" VALUES(2,'eSJ49b9znQp4nx9SUzMqbfsYpDGw65IK','Zoë',1,'patient','[1, 0]');
CREATE TABLE study (task TEXT NOT NULL);
INSERT INTO "study" VALUES('{"name": "2024", "cards": ["hat", "scarf"], "outcomes": ["tea", "caf\u00e9"], "block": 2, "patterns": {"10": {"trials": 4, "probability": 0.25}, "01": {"trials": 4, "probability": 0.75}, "11": {"trials": 2, "probability": 1.0}}, "experiment": {"story": "ice_cream", "version": "feedback", "blocks": 2, "test_trials": 1, "time_limit": 5, "feedback_seconds": 0.5, "ratings": true, "outcomes": "exact", "order": "shared", "repeats": false, "seed": 3, "keys": ["ArrowLeft", "ArrowRight"], "language": "fr", "direction": "ltr", "text": {"first": "Th\u00e9"}}}');
CREATE TABLE trials (  -- dealt when the session is made
    session_id INTEGER NOT NULL REFERENCES sessions,
    trial INTEGER NOT NULL,
    phase TEXT NOT NULL,
    pattern TEXT NOT NULL,
    outcome TEXT,  -- NULL where none is shown
    response TEXT,
    rt REAL,  -- milliseconds
    done INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (session_id, trial)
);
INSERT INTO "trials" VALUES(1,1,'learning','11','café','tea',500.2,1);
INSERT INTO "trials" VALUES(1,2,'learning','10','tea','café',600.2,1);
INSERT INTO "trials" VALUES(1,3,'learning','01','café',NULL,NULL,1);
INSERT INTO "trials" VALUES(1,4,'learning','10','tea','café',800.2,1);
INSERT INTO "trials" VALUES(1,5,'test','10',NULL,'tea',900.2,1);
INSERT INTO "trials" VALUES(2,1,'learning','11','café','café',500.2,1);
INSERT INTO "trials" VALUES(2,2,'learning','10','tea','tea',600.2,1);
INSERT INTO "trials" VALUES(2,3,'learning','01','café',NULL,NULL,0);
INSERT INTO "trials" VALUES(2,4,'learning','10','tea',NULL,NULL,0);
INSERT INTO "trials" VALUES(2,5,'test','10',NULL,NULL,NULL,0);
COMMIT;
