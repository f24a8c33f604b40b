-- The writes. All run at READ COMMITTED, under advisory locks that end with the transaction.

-- Wait for a lock; and say whether it was had, or would have deadlocked.
CREATE FUNCTION {schema}._lock(name bigint, alone boolean) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF alone THEN
        PERFORM pg_advisory_xact_lock(name);
    ELSE
        PERFORM pg_advisory_xact_lock_shared(name);
    END IF;
    RETURN true;
EXCEPTION WHEN deadlock_detected THEN
    RETURN false;
END $$;

-- As `_lock`, for the lock that every writer shares. Whoever waits for that holds up all who come
-- later, so it waits only long enough to find a deadlock, and then for a while lets them pass.
CREATE FUNCTION {schema}._lock_all(name bigint) RETURNS boolean LANGUAGE plpgsql
SET lock_timeout = '2s' AS $$
BEGIN
    LOOP
        BEGIN
            RETURN {schema}._lock(name, true);
        EXCEPTION WHEN lock_not_available THEN
            FOR try IN 1..100 LOOP
                IF pg_try_advisory_xact_lock(name) THEN
                    RETURN true;
                END IF;
                PERFORM pg_sleep(0.1);
            END LOOP;
        END;
    END LOOP;
END $$;

-- Take a transaction's token. If it is still held, by one whose client has lost it, end that one.
CREATE FUNCTION {schema}._take_token(token bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF NOT pg_try_advisory_xact_lock(token) THEN
        PERFORM pg_terminate_backend(l.pid) FROM pg_locks l
        WHERE l.locktype = 'advisory' AND l.granted AND l.objsubid = 1
        AND l.classid::bigint = token >> 32 AND l.objid::bigint = token & 4294967295;
        PERFORM pg_advisory_xact_lock(token);
    END IF;
END $$;

-- Start a writer's transaction, under a token. Its connection is set so that, if its host
-- vanishes, the server notices within half a minute and lets go of its locks.
CREATE FUNCTION {schema}._begin(token bigint) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('tcp_keepalives_idle') <> '10' AND inet_client_addr() IS NOT NULL THEN
        PERFORM set_config('tcp_keepalives_idle', '10', false),
            set_config('tcp_keepalives_interval', '5', false),
            set_config('tcp_keepalives_count', '3', false),
            set_config('tcp_user_timeout', '30000', false);
    END IF;
    PERFORM {schema}._take_token(token);
    RETURN true;
END $$;

CREATE FUNCTION {schema}._delete(_space text, _kind integer, keys bigint[]) RETURNS void
LANGUAGE plpgsql {by_index} AS $$
BEGIN
    DELETE FROM {schema}._row r WHERE r.space = _space AND r.kind = _kind AND r.key = ANY (keys);
END $$;

-- `leads` and `bodies` have a line for each row.
CREATE FUNCTION {schema}._insert(
    _space text, kinds smallint[], keys bigint[], learned bigint[], replaced bigint[],
    recorded bigint[], starts bigint[], reaches bigint[], facets integer[], leads text,
    checksums integer[], bodies text
) RETURNS void LANGUAGE plpgsql {by_index} AS $$
BEGIN
    INSERT INTO {schema}._row (
        space, kind, key, learned_at, replaced_at, recorded_at, start, reach, facet, leads,
        checksum, body
    )
    SELECT _space, unnest(kinds), unnest(keys), unnest(learned), unnest(replaced),
        unnest(recorded), unnest(starts), unnest(reaches), unnest(facets),
        unnest(string_to_array(leads, chr(10)))::bigint[], unnest(checksums),
        unnest(string_to_array(bodies, chr(10)));
END $$;

CREATE FUNCTION {schema}._unfile(_space text, headings bigint[], facets integer[], keys bigint[])
RETURNS void LANGUAGE plpgsql {by_index} AS $$
BEGIN
    FOR n IN 1..cardinality(keys) LOOP
        DELETE FROM {schema}._filing f WHERE f.space = _space
        AND f.heading = headings[n] AND f.facet = facets[n] AND f.key = keys[n];
    END LOOP;
END $$;

CREATE FUNCTION {schema}._file(
    _space text, headings bigint[], facets integer[], keys bigint[], _home text
) RETURNS void LANGUAGE plpgsql {by_index} AS $$
BEGIN
    INSERT INTO {schema}._filing (space, heading, facet, key, home)
    SELECT _space, unnest(headings), unnest(facets), unnest(keys), _home;
END $$;

CREATE FUNCTION {schema}._revise(_space text, _version bigint, keys bigint[], replaced bigint[])
RETURNS void LANGUAGE plpgsql {by_index} AS $$
BEGIN
    INSERT INTO {schema}._revision (space, version, key, replaced_at)
    SELECT _space, _version, unnest(keys), unnest(replaced)
    ON CONFLICT (space, version, key) DO UPDATE SET replaced_at = excluded.replaced_at;
END $$;

-- The counts of erasures are written without their space's lock, and so may come in any order.
CREATE FUNCTION {schema}._move_head(
    _space text, _version bigint, _recorded_at bigint, _rows bigint, _last_key bigint,
    _last_seq bigint, _claims bigint, _marks integer
) RETURNS void LANGUAGE plpgsql {by_index} AS $$
BEGIN
    INSERT INTO {schema}._head AS h
    VALUES (_space, _version, _version, _recorded_at, _rows, _last_key, _last_seq, _claims, _marks)
    ON CONFLICT (space) DO UPDATE SET version = greatest(h.version + 1, _version),
        recorded_at = greatest(h.recorded_at, _recorded_at), rows = h.rows + _rows,
        last_key = greatest(h.last_key, _last_key), last_seq = greatest(h.last_seq, _last_seq),
        claims = h.claims + _claims, marks = h.marks | _marks;
END $$;

-- Start a new epoch in a space that has lost claims: drop its search indexes, and the embeddings
-- whose keys are in some ranges. If it has no claim left, drop all of it.
CREATE FUNCTION {schema}._start_epoch(_space text, firsts bigint[], size bigint) RETURNS void
LANGUAGE plpgsql {by_index} AS $$
DECLARE
    latest bigint := (
        SELECT max(r.recorded_at) FROM {schema}._row r WHERE r.space = _space AND r.kind = {Claim}
    );
    _model text := (SELECT min(v.model) FROM {schema}._vector v WHERE v.space = _space);
    first bigint;
BEGIN
    DELETE FROM {schema}._revision v WHERE v.space = _space;
    DELETE FROM {schema}._search s WHERE s.space = _space;
    IF latest IS NULL THEN
        DELETE FROM {schema}._head h WHERE h.space = _space;
        DELETE FROM {schema}._vector v WHERE v.space = _space;
        DELETE FROM {schema}._lease l WHERE l.space = _space;
        RETURN;
    END IF;
    UPDATE {schema}._head h SET epoch = h.version, recorded_at = latest, indexed_at = 0
    WHERE h.space = _space;
    FOREACH first IN ARRAY firsts LOOP
        DELETE FROM {schema}._vector v
        WHERE v.space = _space AND v.model = _model AND v.key BETWEEN first AND first + (size - 1);
    END LOOP;
END $$;

-- End the transaction that has a token, if it is still there, and say whether it was committed:
-- whether a space has any of its claims. Their numbers alone might have been drawn again.
CREATE FUNCTION {schema}._outcome(token bigint, _space text, seqs bigint[], recorded bigint[])
RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM {schema}._take_token(token);
    -- This is a write, so that committing it waits until any synchronous standby has them too.
    UPDATE {schema}._head h SET rows = h.rows WHERE h.space = _space AND EXISTS (
        SELECT FROM {schema}._row r WHERE r.space = _space AND r.kind = {Claim}
        AND r.key = ANY (seqs) AND r.recorded_at = ANY (recorded)
    );
    RETURN FOUND;
END $$;
