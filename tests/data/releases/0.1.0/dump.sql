SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE EXTENSION IF NOT EXISTS plpython3u WITH SCHEMA pg_catalog;
COMMENT ON EXTENSION plpython3u IS 'PL/Python3U untrusted procedural language';
CREATE EXTENSION IF NOT EXISTS chat_memory WITH SCHEMA public;
COMMENT ON EXTENSION chat_memory IS 'Encrypted, ordered memory for LLM chats';
CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public;
COMMENT ON EXTENSION vector IS 'vector data type and ivfflat and hnsw access methods';
CREATE FUNCTION chat_memory.may_admin_b() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory."may_admin_half$way"() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory.may_read_b() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory."may_read_half$way"() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory.may_write_b() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory."may_write_half$way"() RETURNS void
    LANGUAGE sql
    AS $$$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.cm_facts_b (
    id bigint NOT NULL,
    user_id text NOT NULL,
    fact text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL,
    embedding public.vector(2)
);
ALTER TABLE ONLY public.cm_facts_b ALTER COLUMN embedding SET STORAGE MAIN;
CREATE SEQUENCE public.cm_f_id_b
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.cm_f_id_b OWNED BY public.cm_facts_b.id;
CREATE TABLE public."cm_facts_half-way" (
    id bigint NOT NULL,
    user_id text NOT NULL,
    fact text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE SEQUENCE public."cm_f_id_half-way"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public."cm_f_id_half-way" OWNED BY public."cm_facts_half-way".id;
CREATE TABLE public.conversation_b (
    id bigint NOT NULL,
    chat_id text NOT NULL,
    user_id text NOT NULL,
    message text NOT NULL,
    role text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    data text,
    encrypted boolean DEFAULT false NOT NULL,
    idempotency_key text,
    batch_position integer
);
CREATE SEQUENCE public.cm_m_id_b
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.cm_m_id_b OWNED BY public.conversation_b.id;
CREATE TABLE public."conversation_half-way" (
    id bigint NOT NULL,
    chat_id text NOT NULL,
    user_id text NOT NULL,
    message text NOT NULL,
    role text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    data text,
    encrypted boolean DEFAULT false NOT NULL,
    idempotency_key text,
    batch_position integer
);
CREATE SEQUENCE public."cm_m_id_half-way"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public."cm_m_id_half-way" OWNED BY public."conversation_half-way".id;
CREATE TABLE public.cm_summaries_b (
    chat_id text NOT NULL,
    kind text NOT NULL,
    user_id text NOT NULL,
    summary text NOT NULL,
    through_id bigint NOT NULL,
    through_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    encrypted boolean DEFAULT false NOT NULL,
    former_users text[]
);
CREATE TABLE public."cm_summaries_half-way" (
    chat_id text NOT NULL,
    kind text NOT NULL,
    user_id text NOT NULL,
    summary text NOT NULL,
    through_id bigint NOT NULL,
    through_at timestamp with time zone NOT NULL,
    updated_at timestamp with time zone NOT NULL,
    encrypted boolean DEFAULT false NOT NULL,
    former_users text[]
);
CREATE VIEW public.n8n WITH (security_invoker='true') AS
 SELECT conversation_b.id,
    conversation_b.chat_id AS session_id,
    chat_memory.view_message('b'::text, 'n8n'::text, conversation_b.chat_id, conversation_b.created_at, conversation_b.id) AS message,
    conversation_b.created_at
   FROM public.conversation_b;
CREATE TABLE public.notes (
    body text,
    external text
);
CREATE TABLE public.old (
    id integer,
    chat text,
    role text,
    body text
);
ALTER TABLE ONLY public.cm_facts_b ALTER COLUMN id SET DEFAULT nextval('public.cm_f_id_b'::regclass);
ALTER TABLE ONLY public."cm_facts_half-way" ALTER COLUMN id SET DEFAULT nextval('public."cm_f_id_half-way"'::regclass);
ALTER TABLE ONLY public.conversation_b ALTER COLUMN id SET DEFAULT nextval('public.cm_m_id_b'::regclass);
ALTER TABLE ONLY public."conversation_half-way" ALTER COLUMN id SET DEFAULT nextval('public."cm_m_id_half-way"'::regclass);
COPY chat_memory.buckets (bucket, encryption) FROM stdin;
b	required
half-way	mixed
\.
COPY chat_memory.key_settings (only_row, key_file, active_key, check_values) FROM stdin;
t	/var/lib/postgresql/chat_memory.keys	k2	{"k1": "fa4b47c9ed6a80704f3d3592160e7541", "k2": "09b4f3d395f074a6449ae6d8333c7294"}
\.
COPY public.cm_facts_b (id, user_id, fact, created_at, encrypted, embedding) FROM stdin;
1	u	enc:v1:k1:Q20CXrn+8XPy3aOS:Qis8d/L6NVXBIWrJGFdO2g==:g7VEt6AvidM1	2026-12-25 20:45:25.056012+00	t	[1,0.5]
\.
COPY public."cm_facts_half-way" (id, user_id, fact, created_at, encrypted) FROM stdin;
\.
COPY public.cm_summaries_b (chat_id, kind, user_id, summary, through_id, through_at, updated_at, encrypted, former_users) FROM stdin;
c	thread	u	enc:v1:k1:gEZnqaAuMwJZ1vcc:vmIrHJU3NUxb5jxTP2Y8UA==:oUFwoakKFJ7O9mPr6bcqHg==	3	2026-12-25 20:45:25.04894+00	2026-12-25 20:45:25.05315+00	t	\N
c	title	u	enc:v1:k2:CMXKNK+nG/vl/2GJ:rgaGkk8IDeV2p7NGQbCD6A==:by9MSNdhbpJY	6	2026-12-25 20:45:25.059413+00	2026-12-25 20:45:25.061377+00	t	\N
\.
COPY public."cm_summaries_half-way" (chat_id, kind, user_id, summary, through_id, through_at, updated_at, encrypted, former_users) FROM stdin;
\.
COPY public.conversation_b (id, chat_id, user_id, message, role, created_at, data, encrypted, idempotency_key, batch_position) FROM stdin;
1	c	u	enc:v1:k1:CGwqIstjPyM+ssRa:V9WF36Cs9GWcUtsJqtcdQA==:x+U50VLeAXwi	system	2026-12-25 20:45:25.04894+00	\N	t	\N	\N
2	c	u	enc:v1:k1:UEFcBgm/fKRr62cZ:9as+eXIrNWr/xYaihMGF3Q==:RvDeL0QLRl+efwDs4h+l	user	2026-12-25 20:45:25.04894+00	\N	t	\N	\N
3	c	u	enc:v1:k1:BKoM5B6jYEPJDw2C:gU06CXJJq7AxrDmycEChNQ==:j8D4Tw5b	assistant	2026-12-25 20:45:25.04894+00	\N	t	\N	\N
4	c	u	enc:v1:k2:vU3zeRFyna8gnZEO:d6mOh2MS65v9nfcI36O4cg==:MgUxVLX09jiRaQ==	user	2026-12-25 20:45:25.059413+00	enc:v1:k2:Ba10LaEB09klRffr:D+m+r5H5fqlrT02M2wqGew==:o/OAtlvIhEZ/cn5EfOw4bkuceZvI7+KuPyiEAwbab/fEQ3z1ElH/mwvxXGIhUqWCkQ==	t	once	0
5	c	u	enc:v1:k2:xVOiD7ReSL01zAd1:2JgC504N+hK/BOCv1SyBkw==:	assistant	2026-12-25 20:45:25.059413+00	enc:v1:k2:b15m52RdAyI23AG6:gdeEIPBUyBpC+Re1ngWqgg==:daRfQqzhcRAPo5wGHdHl1idQV187Qo9u8Gl7qylasOj7SSyBU/riOmcGO59SgQS5xaDqLFSZTiAvwpUM45e5nKmTf8x1OSH0BHODWgSaop0GrgcKgQzWGMlmRX2bXsdVbW70dA3ZKelVok2em5WMA/5I5ErMhBgsinUd	t	once	1
6	c	u	enc:v1:k2:7MX5XzFPNSz1E7H2:NRu/DGJgwh6Eo52V+STxJg==:XDLmmglywZY=	tool	2026-12-25 20:45:25.059413+00	enc:v1:k2:rnZ9pR+rJE/qPUZt:eLVkXqslfUCjwNpJBJz4kQ==:ZrutsEV/su/zEfYdOtVcovLcif0PU2Tr0oWrcXZqC8m1e8KD1jZYz/E6yVfGoTk=	t	once	2
7	u__Memory	u	enc:v1:k2:yeSIzHmPv0L/OZqx:0BjgwWiAAvugOIeHXi/mfw==:WJzrtpiC6UPQTp/PTrQ4iA==	user	2026-12-25 20:45:25.065839+00	enc:v1:k2:Zo4Ls1fiwCoL9WXo:cu46YA8pEl8UVaBG0Snf2w==:lm2t/i+ApONA0mnldiQfW+uhTLQrQa4VAAwUIzYHAEQRZCG9eT95ulqWEi0yEw==	t	\N	\N
8	imported	imported	enc:v1:k2:YmCZyotSMztG1Yf1:Qas9qCLI40if1eDgL3vuSQ==:88WexvFpnBoo/dDwfic4gnI=	user	2026-12-25 20:45:25.117039+00	\N	t	import:9b248483b588c2055b158f18698e6cb4	6010475
\.
COPY public."conversation_half-way" (id, chat_id, user_id, message, role, created_at, data, encrypted, idempotency_key, batch_position) FROM stdin;
1	c	u	plain	user	2026-12-25 20:45:25.096069+00	\N	f	\N	\N
2	c	u	enc:v1:k2:lbW6jA7DOYe0fjPr:YQnSIGdP+Y1iv0XpM0E26g==:PNyowvsL	user	2026-12-25 20:45:25.098484+00	\N	t	\N	\N
\.
COPY public.notes (body, external) FROM stdin;
enc:v1:k2:4k/CvUYj69gGu5hA:LDUlc/jTkv+Gu0RbWTzdsA==:q+fosyW1	v1:k1:W3AZkQJYKpOhSTpK:EvvmkYqQbfkNRfjRH4R8Uw==:R4NlNKeh87s=
\.
COPY public.old (id, chat, role, body) FROM stdin;
1	imported	user	From an old table
\.
SELECT pg_catalog.setval('public.cm_f_id_b', 1, true);
SELECT pg_catalog.setval('public."cm_f_id_half-way"', 1, false);
SELECT pg_catalog.setval('public.cm_m_id_b', 8, true);
SELECT pg_catalog.setval('public."cm_m_id_half-way"', 2, true);
ALTER TABLE ONLY public.cm_facts_b
    ADD CONSTRAINT cm_f_pkey_b PRIMARY KEY (user_id, id);
ALTER TABLE ONLY public."cm_facts_half-way"
    ADD CONSTRAINT "cm_f_pkey_half-way" PRIMARY KEY (user_id, id);
ALTER TABLE ONLY public.conversation_b
    ADD CONSTRAINT cm_m_pkey_b PRIMARY KEY (id, chat_id);
ALTER TABLE ONLY public."conversation_half-way"
    ADD CONSTRAINT "cm_m_pkey_half-way" PRIMARY KEY (id, chat_id);
ALTER TABLE ONLY public.cm_summaries_b
    ADD CONSTRAINT cm_s_pkey_b PRIMARY KEY (chat_id, kind);
ALTER TABLE ONLY public."cm_summaries_half-way"
    ADD CONSTRAINT "cm_s_pkey_half-way" PRIMARY KEY (chat_id, kind);
ALTER TABLE public.cm_facts_b
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
ALTER TABLE public.cm_summaries_b
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
ALTER TABLE public.conversation_b
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
CREATE INDEX cm_f_plain_b ON public.cm_facts_b USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX "cm_f_plain_half-way" ON public."cm_facts_half-way" USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_m_chat_b ON public.conversation_b USING btree (chat_id, created_at, id);
CREATE INDEX "cm_m_chat_half-way" ON public."conversation_half-way" USING btree (chat_id, created_at, id);
CREATE UNIQUE INDEX cm_m_once_b ON public.conversation_b USING btree (idempotency_key, chat_id, batch_position) WHERE (idempotency_key IS NOT NULL);
CREATE UNIQUE INDEX "cm_m_once_half-way" ON public."conversation_half-way" USING btree (idempotency_key, chat_id, batch_position) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX cm_m_plain_b ON public.conversation_b USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX "cm_m_plain_half-way" ON public."conversation_half-way" USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_m_time_b ON public.conversation_b USING btree (created_at, id) WHERE (length(role) >= 0);
CREATE INDEX "cm_m_time_half-way" ON public."conversation_half-way" USING btree (created_at, id) WHERE (length(role) >= 0);
CREATE INDEX cm_m_user_b ON public.conversation_b USING btree (user_id, created_at, id);
CREATE INDEX "cm_m_user_half-way" ON public."conversation_half-way" USING btree (user_id, created_at, id);
CREATE INDEX cm_s_former_b ON public.cm_summaries_b USING gin (former_users);
CREATE INDEX "cm_s_former_half-way" ON public."cm_summaries_half-way" USING gin (former_users);
CREATE INDEX cm_s_plain_b ON public.cm_summaries_b USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX "cm_s_plain_half-way" ON public."cm_summaries_half-way" USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_s_user_b ON public.cm_summaries_b USING btree (user_id);
CREATE INDEX "cm_s_user_half-way" ON public."cm_summaries_half-way" USING btree (user_id);
CREATE TRIGGER chat_memory INSTEAD OF INSERT OR DELETE OR UPDATE ON public.n8n FOR EACH ROW EXECUTE FUNCTION chat_memory.write_through_view('b', '^(.+?)__');
REVOKE ALL ON FUNCTION chat_memory.may_admin_b() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory."may_admin_half$way"() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory.may_read_b() FROM PUBLIC;
GRANT ALL ON FUNCTION chat_memory.may_read_b() TO pg_monitor;
REVOKE ALL ON FUNCTION chat_memory."may_read_half$way"() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory.may_write_b() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory."may_write_half$way"() FROM PUBLIC;
GRANT SELECT ON TABLE public.cm_facts_b TO pg_monitor;
GRANT SELECT ON TABLE public.conversation_b TO pg_monitor;
GRANT SELECT ON TABLE public.cm_summaries_b TO pg_monitor;
GRANT SELECT,INSERT,DELETE ON TABLE public.n8n TO PUBLIC;
