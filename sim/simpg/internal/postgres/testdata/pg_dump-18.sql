--
-- PostgreSQL database dump
--

\restrict fbGzc5MkIkxKPQV1cY233UAPaoY9RN6UUxhhKUfcjl1aaMud6hIxgXf7RmNfTFg

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: shop; Type: DATABASE; Schema: -; Owner: postgres
--

CREATE DATABASE shop WITH TEMPLATE = template0 ENCODING = 'UTF8' LOCALE_PROVIDER = libc LOCALE = 'C';


ALTER DATABASE shop OWNER TO postgres;

\unrestrict fbGzc5MkIkxKPQV1cY233UAPaoY9RN6UUxhhKUfcjl1aaMud6hIxgXf7RmNfTFg
\connect shop
\restrict fbGzc5MkIkxKPQV1cY233UAPaoY9RN6UUxhhKUfcjl1aaMud6hIxgXf7RmNfTFg

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: shop; Type: DATABASE PROPERTIES; Schema: -; Owner: postgres
--

ALTER DATABASE shop SET work_mem TO '8MB';
ALTER DATABASE shop SET lock_timeout TO '5s';


\unrestrict fbGzc5MkIkxKPQV1cY233UAPaoY9RN6UUxhhKUfcjl1aaMud6hIxgXf7RmNfTFg
\connect shop
\restrict fbGzc5MkIkxKPQV1cY233UAPaoY9RN6UUxhhKUfcjl1aaMud6hIxgXf7RmNfTFg

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: app; Type: SCHEMA; Schema: -; Owner: postgres
--

CREATE SCHEMA app;


ALTER SCHEMA app OWNER TO postgres;

--
-- Name: plain; Type: COLLATION; Schema: public; Owner: postgres
--

CREATE COLLATION public.plain (provider = libc, locale = 'C');


ALTER COLLATION public.plain OWNER TO postgres;

--
-- Name: btree_gist; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS btree_gist WITH SCHEMA public;


--
-- Name: EXTENSION btree_gist; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION btree_gist IS 'support for indexing common datatypes in GiST';


--
-- Name: citext; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS citext WITH SCHEMA public;


--
-- Name: EXTENSION citext; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION citext IS 'data type for case-insensitive character strings';


--
-- Name: uuid-ossp; Type: EXTENSION; Schema: -; Owner: -
--

CREATE EXTENSION IF NOT EXISTS "uuid-ossp" WITH SCHEMA public;


--
-- Name: EXTENSION "uuid-ossp"; Type: COMMENT; Schema: -; Owner: 
--

COMMENT ON EXTENSION "uuid-ossp" IS 'generate universally unique identifiers (UUIDs)';


--
-- Name: email; Type: DOMAIN; Schema: public; Owner: postgres
--

CREATE DOMAIN public.email AS text NOT NULL
	CONSTRAINT email_check CHECK ((VALUE ~~ '%@%'::text));


ALTER DOMAIN public.email OWNER TO postgres;

--
-- Name: job_state; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.job_state AS ENUM (
    'new',
    'running',
    'done'
);


ALTER TYPE public.job_state OWNER TO postgres;

--
-- Name: mood; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.mood AS ENUM (
    'good',
    'bad'
);


ALTER TYPE public.mood OWNER TO postgres;

--
-- Name: span; Type: TYPE; Schema: public; Owner: postgres
--

CREATE TYPE public.span AS RANGE (
    subtype = double precision,
    multirange_type_name = public.span_multirange
);


ALTER TYPE public.span OWNER TO postgres;

--
-- Name: note(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.note() RETURNS trigger
    LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO audit VALUES (TG_OP); RETURN OLD; END $$;


ALTER FUNCTION public.note() OWNER TO postgres;

--
-- Name: on_ddl(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.on_ddl() RETURNS event_trigger
    LANGUAGE plpgsql
    AS $$BEGIN END$$;


ALTER FUNCTION public.on_ddl() OWNER TO postgres;

--
-- Name: touch(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.touch() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    NEW.name := trim(NEW.name);
    RETURN NEW;
END;
$$;


ALTER FUNCTION public.touch() OWNER TO postgres;

--
-- Name: two(); Type: FUNCTION; Schema: public; Owner: postgres
--

CREATE FUNCTION public.two() RETURNS integer
    LANGUAGE sql IMMUTABLE
    BEGIN ATOMIC
 SELECT 1;
 SELECT
         CASE
             WHEN true THEN 2
             ELSE NULL::integer
         END AS "case";
END;


ALTER FUNCTION public.two() OWNER TO postgres;

--
-- Name: words; Type: TEXT SEARCH CONFIGURATION; Schema: public; Owner: postgres
--

CREATE TEXT SEARCH CONFIGURATION public.words (
    PARSER = pg_catalog."default" );

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR asciiword WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR word WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR numword WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR email WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR url WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR host WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR sfloat WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR version WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR hword_numpart WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR hword_part WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR hword_asciipart WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR numhword WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR asciihword WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR hword WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR url_path WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR file WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR "float" WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR "int" WITH simple;

ALTER TEXT SEARCH CONFIGURATION public.words
    ADD MAPPING FOR uint WITH simple;


ALTER TEXT SEARCH CONFIGURATION public.words OWNER TO postgres;

--
-- Name: nowhere; Type: FOREIGN DATA WRAPPER; Schema: -; Owner: postgres
--

CREATE FOREIGN DATA WRAPPER nowhere;


ALTER FOREIGN DATA WRAPPER nowhere OWNER TO postgres;

--
-- Name: far; Type: SERVER; Schema: -; Owner: postgres
--

CREATE SERVER far FOREIGN DATA WRAPPER nowhere;


ALTER SERVER far OWNER TO postgres;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: leases; Type: TABLE; Schema: app; Owner: postgres
--

CREATE TABLE app.leases (
    id bigint NOT NULL,
    name character varying(64) NOT NULL,
    owner text,
    state public.job_state DEFAULT 'new'::public.job_state NOT NULL,
    kind character varying(8) DEFAULT 'job'::character varying,
    ttl interval DEFAULT '00:00:30'::interval NOT NULL,
    made_at timestamp(3) with time zone DEFAULT CURRENT_TIMESTAMP NOT NULL,
    token bigint DEFAULT 7 NOT NULL,
    CONSTRAINT leases_kind_check CHECK (((kind)::text = ANY ((ARRAY['job'::character varying, 'cron'::character varying])::text[])))
);


ALTER TABLE app.leases OWNER TO postgres;

--
-- Name: TABLE leases; Type: COMMENT; Schema: app; Owner: postgres
--

COMMENT ON TABLE app.leases IS 'who; has what';


--
-- Name: leases_id_seq; Type: SEQUENCE; Schema: app; Owner: postgres
--

CREATE SEQUENCE app.leases_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE app.leases_id_seq OWNER TO postgres;

--
-- Name: leases_id_seq; Type: SEQUENCE OWNED BY; Schema: app; Owner: postgres
--

ALTER SEQUENCE app.leases_id_seq OWNED BY app.leases.id;


--
-- Name: accounts; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.accounts (
    id integer NOT NULL,
    email public.citext,
    code text,
    title text COLLATE public.plain,
    twice integer GENERATED ALWAYS AS ((id * 2)) STORED NOT NULL,
    balance money,
    holder text,
    CONSTRAINT accounts_code_check CHECK ((code ~ '^[a-z]+$'::text))
);


ALTER TABLE public.accounts OWNER TO postgres;

--
-- Name: audit; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.audit (
    what text
);


ALTER TABLE public.audit OWNER TO postgres;

--
-- Name: counts; Type: MATERIALIZED VIEW; Schema: public; Owner: postgres
--

CREATE MATERIALIZED VIEW public.counts AS
 SELECT kind,
    count(*) AS count
   FROM app.leases
  GROUP BY kind
  WITH NO DATA;


ALTER MATERIALIZED VIEW public.counts OWNER TO postgres;

--
-- Name: diary; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.diary (
    day date NOT NULL,
    mood public.mood
);


ALTER TABLE public.diary OWNER TO postgres;

--
-- Name: events; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.events (
    at date NOT NULL,
    what text
)
PARTITION BY RANGE (at);


ALTER TABLE public.events OWNER TO postgres;

--
-- Name: events_2030; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.events_2030 (
    at date CONSTRAINT events_at_not_null NOT NULL,
    what text
);


ALTER TABLE public.events_2030 OWNER TO postgres;

--
-- Name: held; Type: VIEW; Schema: public; Owner: postgres
--

CREATE VIEW public.held AS
 SELECT name
   FROM app.leases
  WHERE (owner IS NOT NULL);


ALTER VIEW public.held OWNER TO postgres;

--
-- Name: remote; Type: FOREIGN TABLE; Schema: public; Owner: postgres
--

CREATE FOREIGN TABLE public.remote (
    id integer
)
SERVER far;


ALTER FOREIGN TABLE public.remote OWNER TO postgres;

--
-- Name: rooms; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.rooms (
    during tsrange
);


ALTER TABLE public.rooms OWNER TO postgres;

--
-- Name: runs; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.runs (
    id integer NOT NULL,
    lease bigint NOT NULL
)
WITH (fillfactor='70');


ALTER TABLE public.runs OWNER TO postgres;

--
-- Name: runs_id_seq; Type: SEQUENCE; Schema: public; Owner: postgres
--

ALTER TABLE public.runs ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.runs_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);


--
-- Name: totals; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.totals (
    kind text,
    n bigint
);


ALTER TABLE public.totals OWNER TO postgres;

--
-- Name: users; Type: TABLE; Schema: public; Owner: postgres
--

CREATE TABLE public.users (
    id uuid DEFAULT public.uuid_generate_v4() NOT NULL,
    email public.email,
    name text NOT NULL COLLATE pg_catalog."C",
    tags text[] DEFAULT '{}'::text[] NOT NULL,
    profile jsonb DEFAULT '{}'::jsonb,
    score real,
    initial text GENERATED ALWAYS AS ("left"(name, 1)) STORED
);


ALTER TABLE public.users OWNER TO postgres;

--
-- Name: events_2030; Type: TABLE ATTACH; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.events ATTACH PARTITION public.events_2030 FOR VALUES FROM ('2030-01-01') TO ('2031-01-01');


--
-- Name: leases id; Type: DEFAULT; Schema: app; Owner: postgres
--

ALTER TABLE ONLY app.leases ALTER COLUMN id SET DEFAULT nextval('app.leases_id_seq'::regclass);


--
-- Data for Name: leases; Type: TABLE DATA; Schema: app; Owner: postgres
--

COPY app.leases (id, name, owner, state, kind, ttl, made_at, token) FROM stdin;
1	first	tab\there	new	job	00:00:30	2026-12-31 04:46:45.082+00	7
2	it's	\N	new	job	00:00:30	2026-12-31 04:46:45.082+00	7
\.


--
-- Data for Name: accounts; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.accounts (id, email, code, title, balance, holder) FROM stdin;
1	A@b	x	it's\n; -- +goose Down	$1.50	\N
\.


--
-- Data for Name: audit; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.audit (what) FROM stdin;
\.


--
-- Data for Name: diary; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.diary (day, mood) FROM stdin;
\.


--
-- Data for Name: events_2030; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.events_2030 (at, what) FROM stdin;
2030-05-05	x
\.


--
-- Data for Name: rooms; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.rooms (during) FROM stdin;
\.


--
-- Data for Name: runs; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.runs (id, lease) FROM stdin;
1	1
\.


--
-- Data for Name: totals; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.totals (kind, n) FROM stdin;
job	2
\.


--
-- Data for Name: users; Type: TABLE DATA; Schema: public; Owner: postgres
--

COPY public.users (id, email, name, tags, profile, score) FROM stdin;
dde7d98d-e4db-408f-91fc-1ddf9b60f6c4	a@b	Ann	{}	{}	\N
\.


--
-- Name: leases_id_seq; Type: SEQUENCE SET; Schema: app; Owner: postgres
--

SELECT pg_catalog.setval('app.leases_id_seq', 2, true);


--
-- Name: runs_id_seq; Type: SEQUENCE SET; Schema: public; Owner: postgres
--

SELECT pg_catalog.setval('public.runs_id_seq', 1, true);


--
-- Name: leases leases_pkey; Type: CONSTRAINT; Schema: app; Owner: postgres
--

ALTER TABLE ONLY app.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (id);


--
-- Name: accounts accounts_email_key; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_email_key UNIQUE (email);


--
-- Name: accounts accounts_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.accounts
    ADD CONSTRAINT accounts_pkey PRIMARY KEY (id);


--
-- Name: diary diary_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.diary
    ADD CONSTRAINT diary_pkey PRIMARY KEY (day);


--
-- Name: rooms rooms_during_excl; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.rooms
    ADD CONSTRAINT rooms_during_excl EXCLUDE USING gist (during WITH &&);


--
-- Name: runs runs_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_pkey PRIMARY KEY (id);


--
-- Name: users users_pkey; Type: CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (id);


--
-- Name: leases_made_at_idx; Type: INDEX; Schema: app; Owner: postgres
--

CREATE INDEX leases_made_at_idx ON app.leases USING btree (made_at DESC) WHERE (owner IS NOT NULL);


--
-- Name: leases_name; Type: INDEX; Schema: app; Owner: postgres
--

CREATE UNIQUE INDEX leases_name ON app.leases USING btree (name);


--
-- Name: events_at_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX events_at_idx ON ONLY public.events USING btree (at);


--
-- Name: events_2030_at_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX events_2030_at_idx ON public.events_2030 USING btree (at);


--
-- Name: users_profile_idx; Type: INDEX; Schema: public; Owner: postgres
--

CREATE INDEX users_profile_idx ON public.users USING gin (profile);


--
-- Name: events_2030_at_idx; Type: INDEX ATTACH; Schema: public; Owner: postgres
--

ALTER INDEX public.events_at_idx ATTACH PARTITION public.events_2030_at_idx;


--
-- Name: together; Type: STATISTICS; Schema: public; Owner: postgres
--

CREATE STATISTICS public.together ON name, kind FROM app.leases;


ALTER STATISTICS public.together OWNER TO postgres;

--
-- Name: accounts noted; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER noted BEFORE DELETE ON public.accounts FOR EACH ROW EXECUTE FUNCTION public.note();


--
-- Name: users touch; Type: TRIGGER; Schema: public; Owner: postgres
--

CREATE TRIGGER touch BEFORE UPDATE ON public.users FOR EACH ROW EXECUTE FUNCTION public.touch();


--
-- Name: runs runs_lease_fkey; Type: FK CONSTRAINT; Schema: public; Owner: postgres
--

ALTER TABLE ONLY public.runs
    ADD CONSTRAINT runs_lease_fkey FOREIGN KEY (lease) REFERENCES app.leases(id) ON DELETE CASCADE;


--
-- Name: runs anyone; Type: POLICY; Schema: public; Owner: postgres
--

CREATE POLICY anyone ON public.runs USING ((id > 0));


--
-- Name: runs; Type: ROW SECURITY; Schema: public; Owner: postgres
--

ALTER TABLE public.runs ENABLE ROW LEVEL SECURITY;

--
-- Name: TABLE leases; Type: ACL; Schema: app; Owner: postgres
--

GRANT SELECT ON TABLE app.leases TO PUBLIC;


--
-- Name: on_ddl; Type: EVENT TRIGGER; Schema: -; Owner: postgres
--

CREATE EVENT TRIGGER on_ddl ON sql_drop
   EXECUTE FUNCTION public.on_ddl();


ALTER EVENT TRIGGER on_ddl OWNER TO postgres;

--
-- Name: counts; Type: MATERIALIZED VIEW DATA; Schema: public; Owner: postgres
--

REFRESH MATERIALIZED VIEW public.counts;


--
-- PostgreSQL database dump complete
--

\unrestrict fbGzc5MkIkxKPQV1cY233UAPaoY9RN6UUxhhKUfcjl1aaMud6hIxgXf7RmNfTFg

