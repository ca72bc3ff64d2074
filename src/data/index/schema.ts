import type { SqliteFormat } from "../sqlite-format.js";

const FORMAT_1 = `
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

-- Branches, tags and HEAD as last seen, so that names still work without the repository.
CREATE TABLE refs (name TEXT PRIMARY KEY, sha TEXT NOT NULL) WITHOUT ROWID;

-- A stage's columns are set in the transaction that completes it, and are NULL until then.
CREATE TABLE revisions (
  sha TEXT PRIMARY KEY,
  date INTEGER NOT NULL,
  commit_count INTEGER,
  extractor TEXT,
  file_count INTEGER,
  unread_count INTEGER,
  files BLOB,   -- bitmap of files.id
  chunks BLOB   -- bitmap of chunks.id
);

-- Inverted indexes, as immutable segments. A page's id is segment * 2^32 + its last key.
CREATE TABLE segments (
  id INTEGER PRIMARY KEY,
  list TEXT NOT NULL,
  first_document INTEGER NOT NULL,
  last_document INTEGER NOT NULL,
  postings INTEGER NOT NULL
);
CREATE INDEX segments_by_list ON segments (list, first_document);
CREATE TABLE posting_pages (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- Code. AUTOINCREMENT keeps a removed id from coming back under a reader's bitmap.
CREATE TABLE blobs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  oid TEXT NOT NULL,
  language TEXT NOT NULL,  -- for a file that was not read, the reason
  extractor TEXT NOT NULL,
  first_chunk INTEGER NOT NULL,
  chunk_count INTEGER NOT NULL,
  line_count INTEGER NOT NULL,
  unparsed INTEGER NOT NULL,
  UNIQUE (oid, language, extractor)
);
CREATE TABLE files (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  path TEXT NOT NULL,
  blob INTEGER NOT NULL,
  UNIQUE (path, blob)
);
CREATE INDEX files_by_blob ON files (blob);
CREATE TABLE chunks (id INTEGER PRIMARY KEY AUTOINCREMENT, blob INTEGER NOT NULL, first_line INTEGER NOT NULL);
CREATE TABLE chunk_text (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE chunk_facts (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- History. Commits and changes are numbered from 0 without gaps, parents first.
CREATE TABLE commits (
  id INTEGER PRIMARY KEY,
  sha TEXT NOT NULL UNIQUE,
  date INTEGER NOT NULL,
  author TEXT NOT NULL,
  author_date INTEGER NOT NULL,
  subject TEXT NOT NULL,
  subject_key INTEGER NOT NULL,
  unread TEXT  -- why all or part of the diff was not read
);
CREATE INDEX commits_by_subject ON commits (subject_key);
CREATE INDEX unread_commits ON commits (id) WHERE unread IS NOT NULL;
CREATE TABLE messages (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE graph_pages (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE paths (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE);
-- One file of one commit against one parent. A merge has rows only for files that differ from every parent.
CREATE TABLE changes (
  id INTEGER PRIMARY KEY,
  commit_id INTEGER NOT NULL,
  parent INTEGER NOT NULL,
  path INTEGER NOT NULL,
  old_path INTEGER NOT NULL,
  blob INTEGER NOT NULL,      -- the first 48 bits of the hash; 0 where the file is absent
  old_blob INTEGER NOT NULL,
  hunks BLOB,                 -- NULL if the diff was not read
  functions TEXT NOT NULL     -- a line for each hunk
);
CREATE INDEX changes_by_file ON changes (path, blob);
CREATE INDEX renames ON changes (old_path, path) WHERE old_path != path;
CREATE TABLE change_text (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
-- What a message says of another commit. It is resolved when asked, against what the revision can see.
CREATE TABLE links (source INTEGER NOT NULL, kind TEXT NOT NULL, hash TEXT, subject TEXT, subject_key INTEGER);
CREATE INDEX links_by_source ON links (source);
CREATE INDEX links_by_hash ON links (hash) WHERE hash IS NOT NULL;
CREATE INDEX links_by_subject ON links (subject_key) WHERE subject_key IS NOT NULL;
`;

const FORMAT_2 = `
-- The chunks of large files. Equal ones share the text, facts, filter and postings of the first, whose id is their
-- content. So their facts count lines from the chunk's start.
CREATE TABLE shared_chunks (id INTEGER PRIMARY KEY, content INTEGER NOT NULL);
CREATE INDEX chunk_copies ON shared_chunks (content) WHERE id != content;
CREATE TABLE chunk_hashes (hash INTEGER PRIMARY KEY, content INTEGER NOT NULL);
CREATE TABLE chunk_filters (id INTEGER PRIMARY KEY, data BLOB NOT NULL);
-- One row: about how many chunks hold each trigram.
CREATE TABLE trigram_counts (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

-- A change with the same lines as an earlier one shares its text and postings.
CREATE TABLE change_copies (id INTEGER PRIMARY KEY, original INTEGER NOT NULL);
CREATE INDEX copies_by_original ON change_copies (original);
CREATE TABLE change_hashes (hash INTEGER PRIMARY KEY, original INTEGER NOT NULL);
`;

/**
 * Every change to the tables, or to how their blobs and posting keys are encoded, adds a migration. These only add
 * tables, which may be empty: `Database` relies on that to read an older index without writing to it.
 */
export const INDEX_FORMAT: SqliteFormat = { schema: FORMAT_1 + FORMAT_2, migrations: [FORMAT_2] };
