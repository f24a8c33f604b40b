-- The graph for those who read it in SQL. `docs/reference/sql-views.md` describes these views.
-- A row's body is a JSON array of its fields, in the order of `ontology/fold/rows.py`.

-- A body as JSON. PostgreSQL's text cannot hold NUL, so that becomes U+FFFD.
--
-- It gives one row, and claims many. The planner knows nothing of what is in the bodies, and would
-- otherwise take a view for a single row, and read another again for each row that it really has.
CREATE FUNCTION {schema}._json(body text) RETURNS SETOF jsonb
LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE ROWS 1000 AS $$
BEGIN
    IF strpos(body, E'\\u0000') > 0 THEN
        body := regexp_replace(body, E'(?<!\\\\)((?:\\\\\\\\)*)\\\\u0000', E'\\1\\\\ufffd', 'g');
    END IF;
    RETURN NEXT body::jsonb;
END $$;

-- Null for no bound. PostgreSQL's time starts in 4713 BC, which stands for all that is earlier.
CREATE FUNCTION {schema}._time(micros bigint) RETURNS timestamptz LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN abs(micros) > 4000000000000000000 THEN NULL
    WHEN micros < -210863520000000000 THEN timestamptz '4713-01-01 00:00+00 BC'
    ELSE timestamptz 'epoch' + micros / 3600000000 * interval '1 hour'
        + micros % 3600000000 * interval '1 microsecond' END;

CREATE FUNCTION {schema}._range(first bigint, after bigint) RETURNS tstzrange
LANGUAGE sql STABLE PARALLEL SAFE
RETURN CASE WHEN first >= after THEN 'empty'::tstzrange
    WHEN first < -210863520000000000 THEN tstzrange(NULL, {schema}._time(after))
    ELSE tstzrange({schema}._time(first), {schema}._time(after)) END;

-- The barrier has each use of it read once, and not be joined to another on `space` alone.
CREATE VIEW {schema}._derived WITH (security_barrier) AS
SELECT r.space, r.kind, r.key, {schema}._range(r.learned_at, r.replaced_at) AS known,
    r.replaced_at = {forever} AS current, j.body
FROM {schema}._row r, {schema}._json(r.body) j (body);

CREATE VIEW {schema}.statement AS
SELECT space, key AS version, body ->> 3 AS id, body -> 4 ->> 'predicate' AS predicate,
    coalesce(body -> 4 ->> 'kind', 'fact') AS kind,
    coalesce(body -> 4 ->> 'status', 'actual') AS status, body -> 4 ->> 'label' AS label,
    body -> 5 ->> 0 AS valid_from, body -> 5 ->> 1 AS valid_to, body -> 5 ->> 2 AS ended,
    {schema}._range((body -> 5 -> 3)::bigint, (body -> 5 -> 6)::bigint) AS valid,
    {schema}._range((body -> 5 -> 4)::bigint, (body -> 5 -> 5)::bigint) AS certainly_valid,
    (body -> 6)::float8 AS confidence, (body -> 7)::integer AS importance,
    {schema}._time((body -> 8)::bigint) AS recorded_at, body ->> 9 AS change, known, current
FROM {schema}._derived d WHERE d.kind = {Version};

CREATE VIEW {schema}.participant AS
SELECT space, key AS version, body ->> 3 AS statement, filler ->> 0 AS role, filler ->> 1 AS entity,
    (number - 1)::integer AS position, known, current
FROM {schema}._derived d,
    jsonb_array_elements(body -> 4 -> 'entities') WITH ORDINALITY e (filler, number)
WHERE d.kind = {Version};

CREATE VIEW {schema}.statement_value AS
SELECT space, key AS version, body ->> 3 AS statement, filler ->> 0 AS role,
    CASE WHEN jsonb_typeof(filler -> 1) = 'array'
        THEN filler -> 1 -> 2 ELSE filler -> 1 END AS value,
    CASE WHEN jsonb_typeof(filler -> 1) = 'array'
        THEN {schema}._range((filler -> 1 -> 0)::bigint, (filler -> 1 -> 1)::bigint + 1)
    END AS period,
    (number - 1)::integer AS position, known, current
FROM {schema}._derived d,
    jsonb_array_elements(body -> 4 -> 'values') WITH ORDINALITY e (filler, number)
WHERE d.kind = {Version};

CREATE VIEW {schema}.entity AS
SELECT space, body ->> 3 AS id, body ->> 4 AS name, body ->> 5 AS type,
    ARRAY(SELECT jsonb_array_elements_text(body -> 6)) AS aliases, known, current
FROM {schema}._derived d WHERE d.kind = {Naming};

CREATE VIEW {schema}.merger AS
SELECT space, body ->> 3 AS entity, body ->> 4 AS root, known, current
FROM {schema}._derived d WHERE d.kind = {Merger};

CREATE VIEW {schema}.link AS
SELECT space, body ->> 3 AS tail, body ->> 4 AS kind, body ->> 5 AS head, known, current
FROM {schema}._derived d WHERE d.kind = {Linkage};

CREATE VIEW {schema}.support AS
SELECT space, (body -> 3)::bigint AS seq, body ->> 5 AS statement, body ->> 6 AS source,
    known, current
FROM {schema}._derived d WHERE d.kind = {Support};

CREATE VIEW {schema}.declaration AS
SELECT space, body ->> 3 AS name, body ->> 4 AS kind, body ->> 5 AS text, known, current
FROM {schema}._derived d WHERE d.kind = {Declaration};

CREATE VIEW {schema}.claim AS
SELECT space, key AS seq, lower(known) AS learned_at,
    {schema}._time((d.body -> 3)::bigint) AS recorded_at, d.body -> 4 ->> 'op' AS op,
    d.body -> 4 AS body, d.body -> 5 AS origin
FROM {schema}._derived d WHERE d.kind = {Claim};

-- The first lead of an item has the hash that the keys of its vectors start with.
CREATE VIEW {schema}.embedding AS
SELECT v.space, item.id, v.model, v.body AS vector
FROM {schema}._vector v JOIN (
    SELECT DISTINCT r.space, r.leads[1] >> {vector_bits} AS hash,
        CASE WHEN r.kind = {Version} THEN j.body ->> 3 ELSE j.body -> 4 ->> 'id' END AS id
    FROM {schema}._row r, {schema}._json(r.body) j (body)
    WHERE r.kind IN ({Version}, {Claim}) AND cardinality(r.leads) > 0
) item ON item.space = v.space AND item.hash = v.key >> {vector_bits};
