-- Writing what can be made again: vectors, search indexes and leases. No commit of these is synced.

-- Take the lock on what is kept of a space, which an erasure takes too, and say whether the space
-- is still at an epoch.
CREATE FUNCTION {schema}._may_keep(name bigint, wait boolean, _space text, _epoch bigint)
RETURNS boolean LANGUAGE plpgsql {by_index} AS $$
BEGIN
    IF wait THEN
        PERFORM pg_advisory_xact_lock(name);
    ELSIF NOT pg_try_advisory_xact_lock(name) THEN
        RETURN false;
    END IF;
    RETURN EXISTS (SELECT FROM {schema}._head h WHERE h.space = _space AND h.epoch = _epoch);
END $$;

-- Share some of the writers' locks, and say whether that could be done without a long wait.
CREATE FUNCTION {schema}._between_writers(names bigint[]) RETURNS boolean LANGUAGE plpgsql
SET lock_timeout = '500ms' AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(name) FROM unnest(names) name;
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

-- `bodies` has a line for each vector.
CREATE FUNCTION {schema}._keep_vectors(_space text, _model text, keys bigint[], bodies text)
RETURNS boolean LANGUAGE plpgsql {by_index} AS $$
BEGIN
    IF _model <> (SELECT min(v.model) FROM {schema}._vector v WHERE v.space = _space) THEN
        DELETE FROM {schema}._vector v WHERE v.space = _space;
    END IF;
    INSERT INTO {schema}._vector (space, model, key, body)
    SELECT _space, _model, u.key, {vector_in}
    FROM unnest(keys, string_to_array(bodies, chr(10))) u (key, body) ON CONFLICT DO NOTHING;
    RETURN true;
END $$;

-- `bodies` has a line for each array, in Base64.
CREATE FUNCTION {schema}._keep_arrays(
    _space text, _kind text, _segment text, names text[], bodies text
) RETURNS boolean LANGUAGE plpgsql {by_index} AS $$
BEGIN
    INSERT INTO {schema}._search (space, kind, segment, name, body)
    SELECT _space, _kind, _segment, u.name, decode(coalesce(u.body, ''), 'base64')
    FROM unnest(names, string_to_array(bodies, chr(10))) u (name, body)
    ON CONFLICT (space, kind, segment, name) DO UPDATE SET body = excluded.body;
    RETURN true;
END $$;

-- Replace a manifest if it is still `_old`, and drop the arrays of all but these segments.
CREATE FUNCTION {schema}._keep_manifest(
    _space text, _kind text, _old text, _new text, segments text[]
) RETURNS boolean LANGUAGE plpgsql {by_index} AS $$
BEGIN
    IF decode(_old, 'base64') IS DISTINCT FROM (
        SELECT s.body FROM {schema}._search s
        WHERE s.space = _space AND s.kind = _kind AND s.segment = ''
    ) OR NOT segments <@ ARRAY(
        SELECT s.segment COLLATE "default" FROM {schema}._search s
        WHERE s.space = _space AND s.kind = _kind
    ) THEN
        RETURN false;
    END IF;
    DELETE FROM {schema}._search s
    WHERE s.space = _space AND s.kind = _kind AND s.segment <> ALL (segments);
    UPDATE {schema}._head h SET indexed_at = greatest(h.indexed_at + 1, {schema}._clock())
    WHERE h.space = _space;
    RETURN {schema}._keep_arrays(_space, _kind, '', ARRAY[''], _new);
END $$;

-- Lease those of some claims that no other holder has, and renew the holder's lease, or end it.
CREATE FUNCTION {schema}._take_lease(
    name bigint, _space text, _holder bigint, wanted bigint[], seconds float8
) RETURNS bigint[] LANGUAGE plpgsql {by_index} AS $$
DECLARE
    free bigint[];
BEGIN
    PERFORM pg_advisory_xact_lock(name);
    DELETE FROM {schema}._lease l WHERE l.space = _space
    AND CASE WHEN l.holder = _holder THEN seconds = 0 ELSE l.until < clock_timestamp() END;
    free := ARRAY(
        SELECT unnest(wanted) EXCEPT
        SELECT unnest(l.seqs) FROM {schema}._lease l
        WHERE cardinality(wanted) > 0 AND l.space = _space AND l.holder <> _holder
    );
    IF seconds > 0 THEN
        INSERT INTO {schema}._lease AS l (space, holder, seqs, until)
        VALUES (_space, _holder, free, clock_timestamp() + make_interval(secs => seconds))
        ON CONFLICT (space, holder) DO UPDATE SET until = excluded.until,
            seqs = CASE WHEN cardinality(free) > 0 THEN l.seqs || free ELSE l.seqs END;
    END IF;
    RETURN free;
END $$;
