-- The reads. They are functions, so that their plans are kept with no prepared statement, which a
-- pooler could lose. Each has one right plan, which its settings fix whatever the statistics say.

CREATE FUNCTION {schema}._clock() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN (extract(epoch FROM clock_timestamp()) * 1000000)::bigint;
END $$;

-- The time, and whether a writer holds any of some locks. Commit at once, to let go of them.
CREATE FUNCTION {schema}._observe(locks bigint[], OUT clock bigint, OUT is_locked boolean)
LANGUAGE plpgsql AS $$
DECLARE
    one bigint;
BEGIN
    clock := {schema}._clock();
    is_locked := false;
    FOREACH one IN ARRAY locks LOOP
        is_locked := is_locked OR NOT pg_try_advisory_xact_lock_shared(one);
    END LOOP;
END $$;

-- Each space's head, or nulls; and its declarations, unless the caller knows that version.
-- `lineage` changes when the server is another or has restarted, or the store has been restored.
CREATE FUNCTION {schema}._heads(spaces text[], known bigint[], ontologies bigint[])
RETURNS TABLE (
    digest bigint, lineage float8, declarations text, marks integer, indexed_at bigint,
    version bigint, epoch bigint, recorded_at bigint, rows bigint, last_key bigint, last_seq bigint
) LANGUAGE plpgsql STABLE {by_index} AS $$
BEGIN
    digest := {digest};
    lineage := date_part('epoch', pg_postmaster_start_time()) + '{schema}._head'::regclass::bigint;
    FOR n IN 1..cardinality(spaces) LOOP
        SELECT h.marks, h.indexed_at, h.version, h.epoch, h.recorded_at, h.rows, h.last_key,
            h.last_seq
        INTO marks, indexed_at, version, epoch, recorded_at, rows, last_key, last_seq
        FROM {schema}._head h WHERE h.space = spaces[n];
        declarations := NULL;
        IF version <> known[n] AND marks & {declared_mark} <> 0 THEN
            SELECT string_agg(r.body, ',') INTO declarations FROM {schema}._row r
            WHERE r.space = spaces[n] AND r.kind = {Claim} AND r.key = ANY (ARRAY(
                SELECT f.key FROM {schema}._filing f
                WHERE f.space = spaces[n] AND f.heading = ontologies[n]
            ));
        END IF;
        RETURN NEXT;
    END LOOP;
END $$;

-- The rows under some headings. Then, for each step, it takes the leads so far that have the code
-- in `sources`, and reads them with the code in `targets`.
--
-- A heading with no rows gives one row with no key. So does one with more than `most` filings.
-- The bounds, from `_facet` on, apply only to the lookup of versions by entity.
CREATE FUNCTION {schema}._read(
    _space text, headings bigint[], sources integer[], targets integer[], most bigint,
    _facet integer, learned_from bigint, learned_by bigint, replaced_after bigint,
    start_by bigint, reach_after bigint
) RETURNS TABLE (heading bigint, filed integer, key bigint, body text)
LANGUAGE plpgsql STABLE {by_index} AS $$
DECLARE
    all_leads bigint[] := ARRAY[]::bigint[];
    followed integer[];  -- by target, how many of the leads have been read with it
    asked bigint[] := headings[:16];  -- which need not be read again, where that is quick to tell
    own_leads bigint[];
    lead bigint;
BEGIN
    FOR step IN 0..cardinality(targets) LOOP
        IF step > 0 THEN
            headings := ARRAY[]::bigint[];
            FOREACH lead IN ARRAY all_leads[coalesce(followed[targets[step]], 0) + 1:] LOOP
                CONTINUE WHEN lead & {code_mask} <> sources[step];
                lead := lead - sources[step] + targets[step];
                IF lead <> ALL (asked) THEN
                    headings := array_append(headings, lead);
                END IF;
            END LOOP;
            followed[targets[step]] := cardinality(all_leads);
            CONTINUE WHEN cardinality(headings) = 0;
        END IF;
        FOR heading, filed, key, body, own_leads IN
            SELECT h.heading, cardinality(h.keys), r.key, r.body, r.leads
            FROM (
                SELECT u.heading, u.heading & {code_mask} AS code, CASE
                    WHEN u.heading & {code_mask} >= {by_key} THEN ARRAY[u.heading >> {code_bits}]
                    ELSE ARRAY(
                        SELECT f.key FROM {schema}._filing f
                        WHERE f.space = _space AND f.heading = u.heading
                        AND f.facet >= CASE WHEN u.heading & {code_mask} = {by_entity}
                            THEN coalesce(_facet, 0) ELSE 0 END
                        AND f.facet <= CASE WHEN u.heading & {code_mask} = {by_entity}
                            THEN coalesce(_facet, {last_facet}) ELSE {last_facet} END
                        LIMIT most + 1
                    ) END AS keys
                FROM (SELECT DISTINCT unnest(headings) AS heading) u OFFSET 0
            ) h LEFT JOIN LATERAL (
                SELECT r.key, r.body, r.leads FROM {schema}._row r
                WHERE r.space = _space AND r.kind = ({kind_by_code})[h.code]
                AND r.key = ANY (h.keys) AND cardinality(h.keys) <= coalesce(most, {last_facet})
                AND (h.code <> {by_entity} OR (
                    r.learned_at BETWEEN learned_from AND learned_by
                    AND r.replaced_at > replaced_after
                    AND r.start <= start_by AND r.reach > reach_after
                )) OFFSET 0
            ) r ON true
        LOOP
            RETURN NEXT;
            IF step < cardinality(targets) AND own_leads IS NOT NULL THEN
                FOREACH lead IN ARRAY own_leads LOOP
                    all_leads := array_append(all_leads, lead);
                END LOOP;
            END IF;
        END LOOP;
    END LOOP;
END $$;

-- All of a space's rows of one kind that are within some bounds.
CREATE FUNCTION {schema}._scan(
    _space text, _kind integer, _facet integer, learned_from bigint, learned_by bigint,
    replaced_after bigint, start_by bigint, reach_after bigint
) RETURNS TABLE (key bigint, body text) LANGUAGE plpgsql STABLE {by_index} AS $$
BEGIN
    RETURN QUERY SELECT r.key, r.body FROM (
        SELECT * FROM {schema}._row r WHERE _facet IS NULL AND r.space = _space AND r.kind = _kind
        UNION ALL
        SELECT * FROM {schema}._row r WHERE r.space = _space AND r.facet = _facet
    ) r
    WHERE r.learned_at BETWEEN learned_from AND learned_by AND r.replaced_at > replaced_after
    AND (r.start IS NULL OR (r.start <= start_by AND r.reach > reach_after));
END $$;

-- The first or last few rows whose keys lie between two others: of a kind, or under its heading.
CREATE FUNCTION {schema}._page(
    _space text, _kind integer, _heading bigint, after bigint, before bigint, backwards boolean,
    most bigint
) RETURNS TABLE (key bigint, body text) LANGUAGE plpgsql STABLE {by_index} AS $$
DECLARE
    keys bigint[];
BEGIN
    IF _heading IS NULL AND backwards THEN
        RETURN QUERY SELECT r.key, r.body FROM {schema}._row r
        WHERE r.space = _space AND r.kind = _kind AND r.key > after AND r.key < before
        ORDER BY r.key DESC LIMIT most;
    ELSIF _heading IS NULL THEN
        RETURN QUERY SELECT r.key, r.body FROM {schema}._row r
        WHERE r.space = _space AND r.kind = _kind AND r.key > after AND r.key < before
        ORDER BY r.key LIMIT most;
    ELSE
        IF backwards OR _heading & {code_mask} <> {by_entity} THEN  -- which alone has facets
            keys := CASE WHEN backwards THEN ARRAY(
                SELECT f.key FROM {schema}._filing f
                WHERE f.space = _space AND f.heading = _heading AND f.facet = 0
                AND f.key > after AND f.key < before ORDER BY f.key DESC LIMIT most
            ) ELSE ARRAY(
                SELECT f.key FROM {schema}._filing f
                WHERE f.space = _space AND f.heading = _heading AND f.facet = 0
                AND f.key > after AND f.key < before ORDER BY f.key LIMIT most
            ) END;
        ELSE
            keys := ARRAY(
                SELECT f.key FROM {schema}._filing f
                WHERE f.space = _space AND f.heading = _heading
                AND f.key > after AND f.key < before ORDER BY f.key LIMIT most
            );
        END IF;
        RETURN QUERY SELECT r.key, r.body FROM {schema}._row r
        WHERE r.space = _space AND r.kind = _kind AND r.key = ANY (keys)
        ORDER BY CASE WHEN backwards THEN -r.key ELSE r.key END;
    END IF;
END $$;

-- What a space has gained since a head: rows of some kinds, and then revisions, which have none.
CREATE FUNCTION {schema}._gained(
    _space text, kinds integer[], _version bigint, last_key bigint, last_seq bigint
) RETURNS TABLE (kind smallint, key bigint, body text) LANGUAGE plpgsql STABLE {by_index} AS $$
DECLARE
    one integer;
BEGIN
    FOREACH one IN ARRAY kinds LOOP
        RETURN QUERY SELECT r.kind, r.key, r.body FROM {schema}._row r
        WHERE r.space = _space AND r.kind = one
        AND r.key > CASE WHEN one = {Claim} THEN last_seq ELSE last_key END ORDER BY r.key;
    END LOOP;
    RETURN QUERY SELECT NULL::smallint, v.key, v.replaced_at::text FROM {schema}._revision v
    WHERE _version > 0 AND v.space = _space AND v.version > _version ORDER BY v.version;
END $$;

-- How many rows there are of a kind, or under a heading, up to `most`.
CREATE FUNCTION {schema}._count(
    _space text, _kind integer, _heading bigint, _facet integer, most bigint
) RETURNS bigint LANGUAGE plpgsql STABLE {by_index} AS $$
BEGIN
    IF _heading IS NOT NULL THEN
        RETURN (SELECT count(*) FROM (
            SELECT FROM {schema}._filing f WHERE f.space = _space AND f.heading = _heading
            AND f.facet BETWEEN coalesce(_facet, 0) AND coalesce(_facet, {last_facet}) LIMIT most
        ) f);
    ELSIF _facet IS NOT NULL THEN
        RETURN (SELECT count(*) FROM (
            SELECT FROM {schema}._row r WHERE r.space = _space AND r.facet = _facet LIMIT most
        ) r);
    END IF;
    RETURN (SELECT count(*) FROM (
        SELECT FROM {schema}._row r WHERE r.space = _space AND r.kind = _kind LIMIT most
    ) r);
END $$;

CREATE FUNCTION {schema}._vectors(_space text, _model text, keys bigint[])
RETURNS TABLE (key bigint, body bytea) LANGUAGE plpgsql STABLE {by_index} AS $$
BEGIN
    RETURN QUERY SELECT v.key, {vector_out}(v.body) FROM {schema}._vector v
    WHERE v.space = _space AND v.model = _model AND v.key = ANY (keys);
END $$;

-- The embeddings whose keys are in some ranges of one size.
CREATE FUNCTION {schema}._vectors_of_items(_space text, firsts bigint[], size bigint)
RETURNS TABLE (model text, key bigint, body bytea) LANGUAGE plpgsql STABLE {by_index} AS $$
BEGIN
    model := (SELECT min(v.model) FROM {schema}._vector v WHERE v.space = _space);  -- the only one
    RETURN QUERY SELECT model, v.key, {vector_out}(v.body) FROM unnest(firsts) first, LATERAL (
        SELECT v.key, v.body FROM {schema}._vector v
        WHERE v.space = _space AND v.model = _vectors_of_items.model
        AND v.key BETWEEN first AND first + (size - 1) OFFSET 0
    ) v;
END $$;
