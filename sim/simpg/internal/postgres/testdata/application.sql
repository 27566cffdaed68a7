-- What an application has beside its lock. It follows migrations.sql, and none of it bears on app.leases.
CREATE EXTENSION IF NOT EXISTS citext;
CREATE EXTENSION IF NOT EXISTS btree_gist;
DO $$ BEGIN
    CREATE TYPE mood AS ENUM ('good');
    CREATE TABLE IF NOT EXISTS diary (day date PRIMARY KEY, mood mood);
    CREATE INDEX diary_mood ON diary (mood);
EXCEPTION WHEN duplicate_object THEN NULL;
END $$;
ALTER TYPE mood ADD VALUE 'bad';
DROP INDEX diary_mood;
CREATE TYPE span AS RANGE (subtype = float8);
CREATE COLLATION plain (locale = 'C');
CREATE TEXT SEARCH CONFIGURATION words (COPY = simple);
ALTER DOMAIN email SET NOT NULL;

CREATE TABLE accounts (
    id      int PRIMARY KEY,
    email   citext UNIQUE,
    code    text CHECK (code ~ '^[a-z]+$'),
    title   text COLLATE plain,
    twice   int GENERATED ALWAYS AS (id * 2) STORED NOT NULL,
    balance money,
    holder  text
);
INSERT INTO accounts (id, email, code, title, balance) VALUES (1, 'A@b', 'x', E'it''s\n; -- +goose Down', 1.5);
CREATE TABLE rooms (during tsrange, EXCLUDE USING gist (during WITH &&));
CREATE TABLE audit (what text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $body$ BEGIN INSERT INTO audit VALUES (TG_OP); RETURN OLD; END $body$;
CREATE TRIGGER noted BEFORE DELETE ON accounts FOR EACH ROW EXECUTE FUNCTION note();
CREATE FUNCTION two() RETURNS int LANGUAGE sql BEGIN ATOMIC SELECT 1; SELECT CASE WHEN true THEN 2 END; END;
ALTER FUNCTION two() IMMUTABLE;
CREATE FUNCTION on_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE EVENT TRIGGER on_ddl ON sql_drop EXECUTE FUNCTION on_ddl();
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE remote (id int) SERVER far;
CREATE TABLE totals (kind text, n bigint);
INSERT INTO totals SELECT kind, count(*) FROM app.leases GROUP BY kind;
INSERT INTO users (email, name) VALUES ('a@b', 'Ann');
UPDATE users SET name = initcap(name);
INSERT INTO events VALUES ('2030-05-05', 'x');
CREATE STATISTICS together ON name, kind FROM app.leases;
ALTER POLICY anyone ON runs USING (id > 0);
