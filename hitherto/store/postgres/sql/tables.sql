-- A store's tables. Every key starts with the space, and no query joins two spaces.
-- Times are microseconds since 1970. `layout.py` says what the numbers mean.

CREATE TABLE {schema}._store (
    format integer NOT NULL,
    timezone text NOT NULL,
    strict boolean NOT NULL,
    uses_pgvector boolean NOT NULL
);

-- Each value starts a block of numbers, from which one transaction draws its `seq`s and keys.
CREATE SEQUENCE {schema}._block INCREMENT {block} START {block};

CREATE TABLE {schema}._head (
    space text COLLATE "C" PRIMARY KEY,
    version bigint NOT NULL,
    epoch bigint NOT NULL,
    recorded_at bigint NOT NULL,
    rows bigint NOT NULL,
    last_key bigint NOT NULL,
    last_seq bigint NOT NULL,
    claims bigint NOT NULL,  -- how many it has
    marks integer NOT NULL,
    indexed_at bigint NOT NULL DEFAULT 0  -- when a search index's manifest was last replaced
) WITH (fillfactor = 70);

-- Claims, and the rows that they fold to. A claim's key is its `seq`.
CREATE TABLE {schema}._row (
    key bigint NOT NULL,
    learned_at bigint NOT NULL,
    replaced_at bigint NOT NULL,
    recorded_at bigint,  -- of a claim
    start bigint,  -- of a version, as are the next two
    reach bigint,
    facet integer,
    checksum integer,  -- of a claim's body
    kind smallint NOT NULL,
    space text COLLATE "C" NOT NULL,
    leads bigint[] NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (space, kind, key)
);
CREATE INDEX _row_by_predicate ON {schema}._row (space, facet, key) WHERE facet IS NOT NULL;

CREATE TABLE {schema}._filing (
    heading bigint NOT NULL,
    key bigint NOT NULL,
    facet integer NOT NULL,
    space text COLLATE "C" NOT NULL,
    home text COLLATE "C",  -- the row's space, under a lookup that all spaces share
    PRIMARY KEY (space, heading, facet, key)
);

-- The new `replaced_at` of rows that have changed, for search indexes to catch up with.
CREATE TABLE {schema}._revision (
    version bigint NOT NULL,
    key bigint NOT NULL,
    replaced_at bigint NOT NULL,
    space text COLLATE "C" NOT NULL,
    PRIMARY KEY (space, version, key)
);

-- The arrays of search indexes. A manifest has an empty segment and name.
CREATE TABLE {schema}._search (
    space text COLLATE "C" NOT NULL,
    kind text COLLATE "C" NOT NULL,
    segment text COLLATE "C" NOT NULL,
    name text COLLATE "C" NOT NULL,
    body bytea NOT NULL,
    PRIMARY KEY (space, kind, segment, name)
);
ALTER TABLE {schema}._search ALTER body SET STORAGE EXTERNAL;

CREATE TABLE {schema}._vector (
    key bigint NOT NULL,
    space text COLLATE "C" NOT NULL,
    model text COLLATE "C" NOT NULL,
    body {vector_type} NOT NULL,
    PRIMARY KEY (space, model, key)
);

CREATE TABLE {schema}._lease (
    holder bigint NOT NULL,
    until timestamptz NOT NULL,
    space text COLLATE "C" NOT NULL,
    seqs bigint[] NOT NULL,
    PRIMARY KEY (space, holder)
);

-- Or else `ANALYZE` would keep samples of people's words and spaces' names, out of erasure's reach.
DO $$
DECLARE
    one record;
BEGIN
    FOR one IN SELECT c.relname, a.attname FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
        WHERE c.relnamespace = '{schema}'::regnamespace
        AND a.attname IN ('space', 'home', 'leads', 'body')
        AND c.relname IN ('_head', '_row', '_filing', '_revision', '_search', '_vector', '_lease')
    LOOP
        EXECUTE format('ALTER TABLE {schema}.%I ALTER %I SET STATISTICS 0',
            one.relname, one.attname);
    END LOOP;
END $$;
