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
CREATE FUNCTION chat_memory.may_admin_vault() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory.may_read_b() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory."may_read_half$way"() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory.may_read_vault() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory.may_write_b() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory."may_write_half$way"() RETURNS void
    LANGUAGE sql
    AS $$$$;
CREATE FUNCTION chat_memory.may_write_vault() RETURNS void
    LANGUAGE sql
    AS $$$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.cm_chats_b (
    chat_id text NOT NULL,
    user_id text NOT NULL,
    metadata text,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE TABLE public."cm_chats_half-way" (
    chat_id text NOT NULL,
    user_id text NOT NULL,
    metadata text,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE TABLE public.cm_chats_vault (
    chat_id text NOT NULL,
    user_id text NOT NULL,
    metadata text,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE TABLE public.cm_checkpoints_b (
    chat_id text NOT NULL,
    namespace text NOT NULL,
    checkpoint_id text NOT NULL,
    entry text NOT NULL,
    user_id text NOT NULL,
    state text NOT NULL,
    quotes boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE TABLE public."cm_checkpoints_half-way" (
    chat_id text NOT NULL,
    namespace text NOT NULL,
    checkpoint_id text NOT NULL,
    entry text NOT NULL,
    user_id text NOT NULL,
    state text NOT NULL,
    quotes boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE TABLE public.cm_checkpoints_vault (
    chat_id text NOT NULL,
    namespace text NOT NULL,
    checkpoint_id text NOT NULL,
    entry text NOT NULL,
    user_id text NOT NULL,
    state text NOT NULL,
    quotes boolean DEFAULT false NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE TABLE public.cm_facts_b (
    id bigint NOT NULL,
    user_id text NOT NULL,
    fact text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL,
    embedding real[],
    sealed_embedding text
);
ALTER TABLE ONLY public.cm_facts_b ALTER COLUMN embedding SET STORAGE MAIN;
ALTER TABLE ONLY public.cm_facts_b ALTER COLUMN sealed_embedding SET STORAGE MAIN;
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
    encrypted boolean DEFAULT false NOT NULL,
    embedding real[],
    sealed_embedding text
);
ALTER TABLE ONLY public."cm_facts_half-way" ALTER COLUMN embedding SET STORAGE MAIN;
ALTER TABLE ONLY public."cm_facts_half-way" ALTER COLUMN sealed_embedding SET STORAGE MAIN;
CREATE SEQUENCE public."cm_f_id_half-way"
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public."cm_f_id_half-way" OWNED BY public."cm_facts_half-way".id;
CREATE TABLE public.cm_facts_vault (
    id bigint NOT NULL,
    user_id text NOT NULL,
    fact text NOT NULL,
    created_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    encrypted boolean DEFAULT false NOT NULL,
    embedding real[],
    sealed_embedding text
);
ALTER TABLE ONLY public.cm_facts_vault ALTER COLUMN embedding SET STORAGE MAIN;
ALTER TABLE ONLY public.cm_facts_vault ALTER COLUMN sealed_embedding SET STORAGE MAIN;
CREATE SEQUENCE public.cm_f_id_vault
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.cm_f_id_vault OWNED BY public.cm_facts_vault.id;
CREATE TABLE public.cm_keys_b (
    id text NOT NULL,
    user_id text NOT NULL,
    key text NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE TABLE public."cm_keys_half-way" (
    id text NOT NULL,
    user_id text NOT NULL,
    key text NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE TABLE public.cm_keys_vault (
    id text NOT NULL,
    user_id text NOT NULL,
    key text NOT NULL,
    encrypted boolean DEFAULT false NOT NULL
);
CREATE TABLE public.cm_locks_b (
    chat_id text NOT NULL,
    locked_in xid8 NOT NULL,
    retracted_in xid8,
    former_users text[] DEFAULT '{}'::text[] NOT NULL
);
CREATE TABLE public."cm_locks_half-way" (
    chat_id text NOT NULL,
    locked_in xid8 NOT NULL,
    retracted_in xid8,
    former_users text[] DEFAULT '{}'::text[] NOT NULL
);
CREATE TABLE public.cm_locks_vault (
    chat_id text NOT NULL,
    locked_in xid8 NOT NULL,
    retracted_in xid8,
    former_users text[] DEFAULT '{}'::text[] NOT NULL
);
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
CREATE TABLE public.conversation_vault (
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
CREATE SEQUENCE public.cm_m_id_vault
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.cm_m_id_vault OWNED BY public.conversation_vault.id;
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
CREATE TABLE public.cm_summaries_vault (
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
CREATE TABLE public.cm_tombstones_b (
    id text NOT NULL,
    roots text[] NOT NULL
);
CREATE TABLE public."cm_tombstones_half-way" (
    id text NOT NULL,
    roots text[] NOT NULL
);
CREATE TABLE public.cm_tombstones_vault (
    id text NOT NULL,
    roots text[] NOT NULL
);
CREATE VIEW public.history WITH (security_invoker='true') AS
 SELECT conversation_b.id,
    (conversation_b.chat_id)::chat_memory.session_id AS session_id,
    chat_memory.view_row(( SELECT chat_memory.view_reading('b'::text, 'langchain'::text) AS view_reading
         LIMIT 1), statement_timestamp(), CURRENT_USER, conversation_b.chat_id, conversation_b.id) AS message,
    conversation_b.created_at
   FROM public.conversation_b;
CREATE VIEW public.n8n WITH (security_invoker='true') AS
 SELECT conversation_b.id,
    conversation_b.chat_id AS session_id,
    chat_memory.view_row(( SELECT chat_memory.view_reading('b'::text, 'n8n'::text) AS view_reading
         LIMIT 1), statement_timestamp(), CURRENT_USER, conversation_b.chat_id, conversation_b.id) AS message,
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
    content text
);
ALTER TABLE ONLY public.cm_facts_b ALTER COLUMN id SET DEFAULT nextval('public.cm_f_id_b'::regclass);
ALTER TABLE ONLY public."cm_facts_half-way" ALTER COLUMN id SET DEFAULT nextval('public."cm_f_id_half-way"'::regclass);
ALTER TABLE ONLY public.cm_facts_vault ALTER COLUMN id SET DEFAULT nextval('public.cm_f_id_vault'::regclass);
ALTER TABLE ONLY public.conversation_b ALTER COLUMN id SET DEFAULT nextval('public.cm_m_id_b'::regclass);
ALTER TABLE ONLY public."conversation_half-way" ALTER COLUMN id SET DEFAULT nextval('public."cm_m_id_half-way"'::regclass);
ALTER TABLE ONLY public.conversation_vault ALTER COLUMN id SET DEFAULT nextval('public.cm_m_id_vault'::regclass);
COPY chat_memory.buckets (bucket, encryption, format, user_keys, exported_under) FROM stdin;
b	required	2	derived	\N
half-way	mixed	2	derived	\N
vault	required	2	stored	k2
\.
COPY chat_memory.key_settings (only_row, key_file, active_key, check_values, in_use, retired) FROM stdin;
t	/var/lib/postgresql/chat_memory.keys	k2	{"k0": "8937eb41b8e758722c15fe1d72543bc1", "k1": "fa4b47c9ed6a80704f3d3592160e7541", "k2": "09b4f3d395f074a6449ae6d8333c7294"}	t	{k0}
\.
COPY public.cm_chats_b (chat_id, user_id, metadata, created_at, encrypted) FROM stdin;
c	u	enc:v1:k2:qLgKvtLp3yy09FpV:UfuQx/bHRcYS0beml74BLw==:VyQxttbYZH5LbgYv8WHh	2026-12-26 19:33:47.439258+00	t
empty	u	enc:v1:k2:plHqdLe+rt7F9hrA:Oe+6smL5U00sYkha5TpYSQ==:EaA=	2026-12-26 19:33:47.443343+00	t
\.
COPY public."cm_chats_half-way" (chat_id, user_id, metadata, created_at, encrypted) FROM stdin;
\.
COPY public.cm_chats_vault (chat_id, user_id, metadata, created_at, encrypted) FROM stdin;
anns	ann	enc:v2:c1237b599c9e6b567350be30:9w87G/CgpzAw3WIM:0vbdkM1JHovJfyWTkigCfA==:hINKXoDJhhnPxM89Fp1x3+JO	2026-12-26 19:33:47.492144+00	t
thread	ann	\N	2026-12-26 19:33:47.526283+00	t
\.
COPY public.cm_checkpoints_b (chat_id, namespace, checkpoint_id, entry, user_id, state, quotes, created_at, encrypted) FROM stdin;
\.
COPY public."cm_checkpoints_half-way" (chat_id, namespace, checkpoint_id, entry, user_id, state, quotes, created_at, encrypted) FROM stdin;
\.
COPY public.cm_checkpoints_vault (chat_id, namespace, checkpoint_id, entry, user_id, state, quotes, created_at, encrypted) FROM stdin;
thread		1f201634-5232-6d72-bfff-083c3bfbc6b9		ann	enc:v2:c1237b599c9e6b567350be30:QttDCT4z+oDYbXiK:Q6P4xtdRVFdtsqPUiHbc6A==:hBunzUMSfsdgoNAjnl+VLcoBTASIcx9QcHKjncdOK35jzQH3QB7hFBzMP09Kzs/RvOtGR0rLdL0EkWUnjpsuJUY7BE33VsMBGo91rNzHBn8t682IsBz6rnxaaZHL0G4r2uwOfk5vaBVzRMG28FS365gSw1Zmbn8UXCdfS3GGOMoXGxRYWKTWO3gYbtiSnVNOGgmTkBAV09Wo5TvzDeGcC8u+cpr9sgMB5Xha5Yt9db3VWW3quBq4Weity6F84jt+1O+9VBj8smnzlmqmCPw2Tg7eMWkWm/HITyMrhogKrqygRZEHwVmHR4KIsbiQV6JmYtc48O02dMKklnbbRqncl1lZ/K+iXfVaZ5NmFyA4JAfQxdXHt+i4yJ+wH1orLy/XwS/8XYuKyHtD29c3icGY9qQ/jtaRnUpADn6WgI5nhCR5KJwSfi1jLgoLcjnpPjLiYDqxu3GUuqu3Pk/GKUe87L5uFcKZXcsG9xL7oSB9YXl/BT97yIjy5FMY2dHOzb2g	f	2026-12-26 19:33:47.526994+00	t
thread		1f201634-5232-6d72-bfff-083c3bfbc6b9	value/0	ann	enc:v2:c1237b599c9e6b567350be30:8h8+WQAly/UMNFgM:n2nSKWJ3ocXY472wYjwPZw==:0TOOsGz8fl9anIscTk1wYAfqOz6QRadXJ6KwVhIPDbW8zw3liJiJiNMhKSpT/mb/3DNHNs5kKXba2U2LJcvhlCgLkPoQex+omGc8xhvybf0pgFoIhMkVjStWNncoXy9YVvyPlED3iBQjRweGosQNJCG5Ja1XngvyY3IoT4Sa1jyOVC6POxyK9sXy4/tjCXYiUX+6qDY7i32qqM29gaLMy2rNEAl7ue6VzQsJ8zXhb1TymTwg07PDCYA1GJjCe7A/08DLiNNTZdPD6Z+QlIuDDXxfBBsxn5Q5gAmkuLmF57D3V46lgIrvpoumXGhwiIDeIBD/HVhj/iMvT3mL3gnUUAwVx38HlwpHs3H5PA1g3mrp+0i/z3HHCs5B959qWnkDJXPNnFd7T6BLSIDg9GQzjpgsfdFALftYurku6wArfyAVnxFrzhyukB/1pUvcAPu1lWCyj9OEBxIjv3Kg792Vz2J633LoWmByLRv4eqHSqEhie6yzCx2x1cWmI+atgnc16dRgbxm9lOAIMoqZycng6EoXq1vWuUhIHPswfGpVM3Q25a3KaCZoQFt8pxRYptDsl6mJ3i2zvkd0phlkG6Sgk5Rg6Acw8+o4+lmBxJutSPsVURmvG4lRTnSRvn5L7/OXzU3YhX35UXRYy3ZRqdD2in8YHhzGT8UT9qWRBPePy7sZ1auusW1u711b9u4XuZxUyE3FGPcWRaLHb4HQl33fCFP54B/viBdLNak4c4KxAEeqVS3juEXzRorvp3q3ZqmU7gUORRBBQICSv2KMqByAAZ5b356bDb3FhfDH+v7fayhkiTzG9wVJFFVHaNSxv6Dl0caM8jP1m/4Maxjh0XQ8Tu4rxa3XoOz3mQOBmhJsQCStvagZe4dqsl5DYo2S/YVNYWkEqOla2EajWojpzY/5vUtmuXL+LEuE9SAK396b+OvBQhmvWriDGZvktPfGAinjADT2AINXo7sTdkub7K0CWxhL/ecrmt2sVJbVuuTUeRtN1CknDTndosT+pppOFxDmIAU3m7SnwC/5YMoX4QKZDukaTsuR+2acqOYawQt+VVzqZPVCwd373Vnpa9+mnFYaOLxpKMRoDJmWurp2z+LsMR6rE50BqR6Tklqrf8RpBXerum8642fvVNutww+XndL96B+yWpCEbeNgmi5EPa82H1KGFolUR8hqry4raq9lXNhBn8gQRi0U72DICnIC0vOXXzkQP2UjvjnQzPD7kSDfBKHsEIAFkccU7JQrz3I+JGxBdQutrpkgRdmUjWShu0VdtscBcFmWLLQxY4bv+TTsiHTRM87iqRSA7V9yItJ7vR6gcXSK1MAYfbgB6vn5Ej7uzDswOpzpNA==	t	2026-12-26 19:33:47.527397+00	t
thread		1f201634-5232-6d72-bfff-083c3bfbc6b9	write/9f05a260-b9a9-7262-fd4f-501375f74f43/0	ann	enc:v2:c1237b599c9e6b567350be30:VKIkbjEoMW1k1Jyu:udMjjYGF4PGkgjqztZoxjA==:N5ciHkaZxDLJ9aTFM7QYBTri1NcuqnnVrOUWs2wrq6fkiaF1x3UTcbQtbw0ja9YDMoGaIpJtxM6eIPJvGT1k03qndPf5rec/Ry9Xrw7nWZ76UYlWlPMZIZVnnw30rNR5O0uNcjDQ2GuREDzjWEgjSL8anehemIuZbnwxQk6lqLe3iN3UHfD49MVqinGKHY6126Je8PEe0oqY76z2BYCzp9TXqzmGmFCt54LTF+2tOXN1OYRtUB8wyfJGMx5NxZAKJ0dVZlz+2axI9LKaJkVRamAePsKYrg2QvRlFIAJcn7/NbuOBC15bH3Auq8+yoJYXyw4wOlaT8B1RfcggKhTP57ZYHnrQTpPTUT+Vt+mlt5pPWFcJsAVl2zIwcst1k7sP/Obm+0CEhf10jyElrPyUrsNkWakPlsv3KScJYUIu7Z03u+7jrMveLaaQqN4VVnGNaPEXbKYTQh/cOBJealyVYK/rrZOuLHgUZkuRvWcoAU1m3zABqFR6k/gCCSyMLeXhKDrvMzZv7LiG	t	2026-12-26 19:33:47.529476+00	t
thread		1f201634-5232-6d72-bfff-083c3bfbc6b9	write/9f05a260-b9a9-7262-fd4f-501375f74f43/1	ann	enc:v2:c1237b599c9e6b567350be30:TXlanetfW6lQwrxc:BdNqnMw43GRAm/2xC4FRdA==:PR6hgmKzzP8uGGTJ6KswOg3JC+Hfo+28vrj0+Dg07QKbd0NGiC3WKPR6GgxXfgFUW1aGyduCXkj2rlS88xacQDcHvsNcE596EYDaDqrmP9lsshcggE2XGq3nXntM1J73CSIkvKPPLJ2i8zBJJIx2Id+z0OM2KeW4BT98+ofDqb3a3cHAl9zUIRlz5tL/b+ziX5wuF5TJvysGZ8rs7GilQ/n4QChZpPjBi7s4jIP4ZWYd4aJh/KF0byUtl758DlE0ZZdo3W8c4c32ohAl4IRxvaSv7hL6QcqF4WjBveNzlKntgbB8P3bzHM0a558Xr970o/kf/NMDGh3/noO2xWGCAqovGMh18OfZLqn5Clno0GLVFg6cbbjuch5YEIFpBbPLcQu+tQAnMlSQfw/EBZ+nwxNXwHWrAJ0qRitHir2+mTTniCQidO7CdE9MyGVxi6rnOPQ9lmhLe9bUlaq38Ga3uP2xQxoHlYxDlbr5D1OzxLfiW/ww+mijtW6Xor8lpFxFyILUGinHPMyrR243ELP51X+eOtHCQ3nkBKlOKL5u3bL0TFbSc7/0jqAt1KNgLmkR0NdUq1PEXCGVMfN3jOcpkIMnMG2emho4QphZqb+/12sT3AB+tsCMnGANCc1L8+Pp6a1PzUCK5PuwWFneHYn5wPne8U4bf85dxJ6qFccpC7r2rAaJ3mKqoWau9rtk4kRxIXoSeljjSZQLmNo8guNk+8v6It1uM+Sg3Hlli8EMU1EFAtBn9HMDYRXYulEDJV8m41wzoJnV5fsk9fJHpuc8I/zdaNr3tqf7Sp9UcBfRZmD4IRRIm0GNTTR87CHnw1araOgVgvsI0uey2s5/XKEl1ItY23esGAPaMGMYVjmHRYtxNnLf5I5aXcUE/vQ+aC+zTCnzXGT3cOtFtfjQoXIQpttG6Roftt6Ac5aGGRTmYKAiFMeGKV8iLdfHHe7SXcr/74tpVY4YMPnH6mEuk6LzfWmsZvXfauh93ff1iy9dMU6Mrx6dghRVQ5rx/dflBvl6gYZEgB22ynqZxxAWk0j7T0HbCqPpkYTKo+1nedpbSo041clH8GFg5V17MGuQREQ+PrfZkMQsHO5XvMxlf95bsiBHle2n3nzSCQcjJKolbaRPPBW1IvgEQgJpKKyMsmPhuTSsQMHayRBY9pNe1m01LEC/	f	2026-12-26 19:33:47.529544+00	t
thread		1f201634-5232-6d72-bfff-083c3bfbc6b9	write/9f05a260-b9a9-7262-fd4f-501375f74f43/2	ann	enc:v2:c1237b599c9e6b567350be30:o/FS/9ABlrIhktBe:KIFcMBIucmYFxy9HhNpe3Q==:itNf4b993FfWsQjIs9Vi1THUWoJ7SQpZX6YYwmgpmqUACPDXycwz9jfQZzh+30r+m3zhr6nSFmIaEgFRjmDfqttHfaweCoTWWZtD8DgPrc+Mbocn5To3xEeZf/+YhztQf1i9obXS7Wtx+1OxTm5mBRMg9v1QpA9NudLmPYOD+6gHLf58Zd2rZpuMsuXBYA1w04XdxDOUMVMUzmc=	f	2026-12-26 19:33:47.529557+00	t
thread		1f201634-523a-6fad-8000-5f123982847a	write/2ad52f8e-8d6d-b254-f03a-708cb8a26d8c/-3	ann	enc:v2:c1237b599c9e6b567350be30:1uhaAJrwzLUdHiIg:thADdrTmzjXb7cckWQH1Zg==:i+RyBOL4ig9ftd6qxREZuyNJRSyqVeK92FEM89oQeSY5WLlYaKJlE5LRK9FCbbXW2XnaOP90sK5O6gUtJqqdzSFk+trc0MlD6T49wxYlLs6QbK2Sx8c7vysvc647masJVXqaffOUW8fXK5xEfTdSTebuivlPYQTdWbaLJFQ9s12FZFbuFxBzSW4VPytislA/PHbTthSyB/4yu0gSlfzUFYJh/xb22Y7nEnX6JXwtHhehyaK7ueXSWuh/VYAICxHWM5es3OooLzQD30ztwb26qJLSzH/kqxjsaM3KM0meLaIJApImlsUbdX108vXCD/5PJETY03gbKCaZSiADB1P6MpvdCtbQ1prXCUBrtlzQm9C5RAhcH+hd/OPMhAtv4GgSTg==	f	2026-12-26 19:33:47.530772+00	t
thread		1f201634-523a-6fad-8000-5f123982847a		ann	enc:v2:c1237b599c9e6b567350be30:dulSN7cVMBm5eNdA:l362entoGK3Nz4LG4tXv5A==:YJdQUPd4f2O50wWVpx8Q57hYz3TNNOT+q2UPrgBKqaizuqqUWA/UDtOTjAIflg2YU3ehg+lWNULErDwrJLSviIEE8l4QSZmpKJ4VpXM7E3REVZCYLKGfNj8GxzRvZmPaLT+Vk+la3PJuc8cL6ObMfiI3gDvFZ/NJI26QtKE3DCvAI0wsIYIh4mo3xJeYbxUTxa6XQUsIda0cP+QtAJU57onMqSAyJzEc2YHCaN3ssdDU2pKsjbrg8Mk8pelRBsFleyj7z3WqcUJe3GTeTiOn3lDuVW3P1QT8Cc4qFJCJWL0tnRRUl2a16ye2YV1ENXrjf7TOyDQ7YSSyMxv904YAkt840JtgHHOoHwSNtvs0Bk3Y9mXVg8fm/zZ6lvkK+P9w3K/nFUX4lVyVYfgzvnozLL80YFHksj8KN/3q7HNZVOrpsjuNBbqI5Ax4+ME/Ro45EtYtZJ8TBKCrBg3xZ0ZlZ52OiJ+i1Q7nLGRtIGAasq4nMpO7mP/7MLFQpy8jmAQz2korjByZDSepdq8I3Nen2dacU6P81KkqH0RHHEUuBQZXUMwoch82p37MjXhqje5qle5C9xQcZtziZqgG7m0bN6l0dfgXT2oo9SFpiQc2/12pwc1dDk7ieeboAFace+tRV5HfLo1QjTq+jMGQD2UTm/pLv9HJMu9V2WI5WqKob77YoKSQMNZlI4HwyoU44b3KldD2tRv/5nqoTCe6f/DXyuA3EEVCKWBjwLqxUv3BSxAbDQEUCmoMZ6K1iYiZZOS2z/05o1lluI+s/NJIM/GONaJtYZg3B09xs0yEJGihRSaJKlOWMghtgAjSgCoRk4CxDnNDXq0XbbUrteIWS5v/ErX2CVIluA5Iu22G8geRXTUQIkvUdsz2Ey1O9/mQaAqF64ddiB24	f	2026-12-26 19:33:47.533029+00	t
thread		1f201634-523a-6fad-8000-5f123982847a	value/1	ann	enc:v2:c1237b599c9e6b567350be30:h7dJGas5E7UDFEnI:RaSwE7Q3MvnbuBlLCdF4tw==:Gnv9+9ZZsFpAzfCzJi5+tOloJz+c332DcWgAjOJhOOP0PldRcplcOv+mQPKa9cWDyoT5PN9/8igif13FYNg8Epn2ihCCVKjs/IagKnzpLtenSThhx+lMjUKaBbYzdsxlQ0rWC4WxE8LuCVwvNsnKV1YV0qlfB9vlaWxwZSNjNdlW/Uj4vS61mZDQjk9/lhvl5ztINcFUjZXC60IjNF51LOw6N8ZisLWDxuwEJJ2RuUrJJqIWo1KKXzw64oHvXLkIX6woS7PAPuwCuEJ6jfoRbFVCoYQGSFl9xHo8jtEJs9JW2lsD+vgcywvTEKO8ah/EZKuSDegitJXHiM3bBmtNi3we2jTV9S1+28jxW7pa6u/KKeLqLY29fR32LZ/QrEwNTtD9torPYg26r46aR8Aa7vEBYxbJIcOI4NB0m9c+PFkDZxVNsnJUCEZwNuSQx+CxxQoD6vz1j1tusTc7+PMqRMLZ+uXuAzzGkENET/WEG6FGzA1mrkLxvjnKpK1m9YPz3TSMDIU/iPnTS9kpk3St/ulnZcLl5giRMGXkS6MC3edQbHOXo2jiiIFkKU+V6rYwh1WxCHWbDNq2VSsDorCx222MrIpYNZGMxz2xe9bgBgtq/Sby5EnDZ9g8ELbAQaItZAe1GDjWD7+wyimvRZjPOiRe/+zY2fdJHSTVbJIxe85DrVKYL2Bd36ELCEINaPxrHTUpZePtWAmlHiorVniNiUtAa5oYueJqFoJ8FLydVAeFVjxXwBlE3WAcaBUDuSqIFPQKTjarvUmu5kWCAclywuHn2YzgecVUWN4zElyZxnYD+1okpS9A/OUsx16piv7Rj3hkVtQ2xCsbNAZ06RD1PcrSLOCWIORBx/ZSfr6W6CEx7jlv5GLSbgFJEOxqJx8z4xKbC8QBC7/Z4MQ3o+ShR0YNwYANG3qC7Ywh9B5r1DHwm7so2few03VuD/fGaKvXsjCUCAu0R/Kmu9IJ0qUUXIE1yFr9Eb38NgOBqJj59roGWuY=	f	2026-12-26 19:33:47.53307+00	t
thread		1f201634-523a-6fad-8000-5f123982847a	write/00000000-0000-0000-0000-000000000000/-4	ann	enc:v2:c1237b599c9e6b567350be30:StZMf4JnvR//zV6L:NQP6cEyk7iHMK2d8cv4FOg==:5wBPSYDMAT1CZwgC2YQXG+Em0ogEVcGyyMRUzWQmIObb3zdEdcJTgo0Sm6JuQmOeSmklyOizWIT9C2Xb6mqSZEi4ue3Z/bO0QCkrCh8htsM8nd6401yXMi11D19p5ZaARsqYw+tDmSl0yvxmV7brMGxHoCduh/qFRtqaFJ3pm4D4LEtpSiIwjp9OLeYy90k=	f	2026-12-26 19:33:47.538307+00	t
thread		1f201634-523a-6fad-8000-5f123982847a	write/2ad52f8e-8d6d-b254-f03a-708cb8a26d8c/-4	ann	enc:v2:c1237b599c9e6b567350be30:wR+YNR4QJg5dZ4fB:MI/D884TeL7itbAQei1sPw==:Qp5S/gyHrxNTvHCyR/yHNXlzr0GmlREB8u93fcIviiRfbc3U+PCXeIxCux+yGqD7sFb7Ig7ZekSLbSj1DV6VAf9jTdM2KVQOghHebNyUDrnCY3wdFl9SmbjtXmDXo135D9T0VMBB321DPxz3psr2sZyiQOqTPfXutUM+fM2ngmigqGFhJtkqp+Pqi5Ren5ujyrGmkPutFGmSS0+ENFBV9LkP	f	2026-12-26 19:33:47.540559+00	t
thread		1f201634-523a-6fad-8000-5f123982847a	write/2ad52f8e-8d6d-b254-f03a-708cb8a26d8c/1	ann	enc:v2:c1237b599c9e6b567350be30:f8HLzkbefBsxsIPt:9juHk2PASnlPP+/+aWI+QA==:vR/c8zg49oGKQL1FTsO2BSA8a1gCVFIv8EuCxABxR8LwNPiI0Gm95eIxQ3J08R2ZmoJKRiGXemjfzRAzS86Ov6P+YhIwTxeGYWYhKQbODzk1uXLheDusfopFmM6fSdfZbN7YTFUzu3vZxyhxRrI+7gTPQKThL/qmwdt9LSzn7uD4zfyMHUr7QA6yIukiKL9Iq3BErJR1+5cYaU/aUQClQaX/s7yxzGKh277s3YjGHC7BNAkS9FgM/U85Dqmbm4RF8qtT2J/BAcYQUdfYV5ih804oUtoS/l6h+SXnREuwNyb9rbT31mSSHRs7N4z0y44pC4KIbjeGrYm4bkGLfCXMm/6njABQxuHF4q15DYJ25gi3hHhobXPQBY/FGSHaPq2vDsqH3CVIkHYtYnlF6xxDQXIVHw==	t	2026-12-26 19:33:47.542039+00	t
thread		1f201634-5259-6adb-8001-742eb96d0752		ann	enc:v2:c1237b599c9e6b567350be30:ua6yWvvrDFlcjEVf:h5bCNs0mEktcJ8MfUvJ7yQ==:NlhSSW4qVPLiwnemohyF6Dv75UGAv+zBYFLCJSAX0FcFMv5UBYl6iC6M3GlMfCjB+DLuCz366IGJ5DLMkcPgZtYBowawxCAU0kY/kCke+AMX8QptYyvjmHQpJaEBQGpA2jgW6p8ZNFTfxw6Qd3LDKZOqOtI8ysvXatoVTuOwmiAaSGZtKWl9BGZXiVO9Xwu8InVVUKdcO/FJmFJwFRn2biqQAGw1cJc4TjbWsRuQrR0aDDGbrP7XDpqMfKjBnZuuHCMNCGbNMhFJQf1Lm9++uM7riPjfJUwI5gPkbyBAucyTvMw3BVBIEwUqPy0sXwv7pg9RI7dwORtPyvNsXgjsWhYtXzH6yBI37PWN7LW0mk7U9Ck2OClfGW184XnI5ckh5ySNWcGmmmIahOiMSfkQd1FGu6wKlCwsAzoviigibMLGwwfLfpsKTcPtr+IM7up/18JqD1KdRz8hOpJbCINLMgMHaJUnHrPhDEcvkeKh0AxNB04ddHbq7M+AyYBW0hjJ65rn/vAhICwA+UP4U1NzbIv10PWNYtIbQKNlj1uGKnU07uwYHCbw06xL9+pq895yAjeVCfrq3N81UrSAj51RLat2LKIpQ4fJaHLx535az9/eAg+HGoWrdJ50F7N5DMDm5DIQvZLI/+SXynVGPYPyeKam+qKZMp47sNFdJKP9Gu7krfNBqu644XCkBKWY40VteMlPI1S/dYvSXnNa/J/uVfG5qXSqmvmCKF3CqXPg0X0UPLHr1YicSRYIjfMb0QaVkeyUa0OsSrGYfC2LREfOxGiD+Vb/PJEmpndsC4tKrugUM81A4yjMYsdb/8WhWrAm4/5e8JddNFIjxGPLK1HjqFR/oSLrB1qDwwHZVZqSJCnzM9M/nDe9BE2Y0jMLpNp5kdjFhUlqiEaw5VODMNI7mSES8VViWA==	f	2026-12-26 19:33:47.544322+00	t
thread		1f201634-526e-6748-8002-4977dc8b1d04		ann	enc:v2:c1237b599c9e6b567350be30:lf4Z2Is2Ki3P6q+I:gEoZDQgOn9OEsZcfcPcGfA==:q21DFiSTGefjx+hfb4hvxeu/F1UPF3VuJ5sC6NBMPjpTncxD++Y1z43FsBafO/Fy4Qv+J619zGtECAJo2gRFh9FrVjP1hq01qHc9eAoUt4Kv3swuj3y087QcDzVn2goQRX9moP3E/uBtlZePbxkbbkb1ZT/2h2sWy/oKTZquys4uWwx57H29ZTGTcrqmMB/5NiCvChTN9Arp23vhvpRfKFGE8aTtnb8k+V7O8w9U7IXYtCjPhfq3CHbQ1jj4DSC/NSRKsrnSw39x9tEgSa3M4/P42wbrfpBM4OleEmGiknYK092p+e0H8vykTHCXuNxZYosHcmKeOfsjSMieKZn3pJURyJIrPdJKClmrsvXs52pnB5mq01ULU9IHsf4uPlBLbPnDUi0yi15LJmqTTClYqsR0OKsy6dZpYue7NJpJCZnETUk6sMhfj34jnCT+j7eO/BDvmRTgm/gGmdDr+jR3oxVzB7C8piD7GSm5v+VH8Yd2zw4TpCJ3apy8VUM5Wx8stb3DhNsMNUxaZLXNolbkOBvP9LDpFpZsimropWeOfclxql41MQHnCSQkZMXdxWQE4ar02iGncKkOP4tYQxsSPndkiT1PPnOfh+LBvqa2a/ozR6OdkSEp7Yh6u7JJgTJEcphVNQBDyJtbfG2a4g8joPXYtSs9qboARoicIEt+L/X76u8JnSOqw2yQtQGR/PVPVzlUICN6AFIy8LxHI8EFsP/Itf46RiAFM/G/kJGXgPu2Rua5PjA1I27dsCXdUEAv5npJFn37meynxiomWyMcZ7ttMkoEbrd7MmGe2GRcq+DEXjyI1x8RH+SltBRqXh7ZHJwX+xqRJW+3nteqwNms1sVRwPDjCsstlT0DhREPPwI2I4kYjHwUoHtF5octQDjRshmvv90E+lcXaCVvCkGJJjV19/pcGqjK5VmhQDFHNz6HQg662kB74/jw+CH64QaNtEOqndKS8md7fP31O7BetXeBT4jqNR35U1tuDpFlwQu+yepUbCfOjRGnlglhcq8QxK7+2Qo0u1on6w==	f	2026-12-26 19:33:47.549588+00	t
thread		1f201634-526e-6748-8002-4977dc8b1d04	value/0	ann	enc:v2:c1237b599c9e6b567350be30:GWbsd36m3bE5bixB:NLbf/XVWySc8elkpCannsQ==:GuU9kv0uErj787XhUMUjxrfFyuonXx1nuXvus74PGYTkZCO9y0+17O3tIIbkLIpM9Z8xTOJ7Na0sa41PN8MhymPmj3BHzoRhKvyk/r+UYsoVYCS01O92EY08YSgyHKM0LBMGRToYl9H0SKLJ6r+wldXIGEbgMqkPyf6gGnAgWp4dldELotgsFwAv0GGktCB2X8/SAr4ubcpbGm2jIyODEMSX9OR/3JnSynnkk+9E6EG2zJyjY7EhVMPbrSnlG6UZSrcQHD0eFQ67MuV4Ur+j2yuYdK4wAxIPASme6kra/9d/5jw+zXFnU0ZH+Sj1uqBaf4tDPCMh82mJmtzV1GDnmDVVs8QGprOjRfYd6qzRZA==	t	2026-12-26 19:33:47.549656+00	t
thread		1f201634-526e-6748-8002-4977dc8b1d04	write/cad1ee3a-f696-5408-a340-ce6acd4c849f/0	ann	enc:v2:c1237b599c9e6b567350be30:5G585CSxsyAT1OZ3:N8BUNtYSf4AKpfU8FHiujg==:l9EQNomNjLFRXqiwQ5Kez5bTHHRJ1duewIyfmoMGIkN+LgE+U1bUrN3VIY6cMMMh82Z1I4InaR5RHRBZASQW1G092SSdmAAqYGynDTHIlGMK2zkmji5FlX8Y22VOH+DXnHzEvnNSGrmBdDBfCwjZMVG8fLu/Q6KOXuKL56xbH1FgIMrKrW1HUhZopSRNkhuWZg8comz34coW47qRgAW9Kj1zGrZHSQrlrbu+ESDwLWzKJ/71ZuvhsO0Yp8fo4x09YDTTMKM8e88uTrBlNjGg3M6rHKCtW/eTanFtDp3LWr4e12Xvf02AiPlkHfWzuSyQ82OF/fWSgUfin3gYDcSv5QHcyzp+tEVu4Qr8PA6CGqGfEA73KimYaUlWPAKzcZ4ECw0Ta6hE1Chc15kqk9m0nrQ0Ykkhn2RFxD/ZrZp5vvQ7NVlQUP2PoY7xH9b0Z1IqIn291T/P9uzZs0MjOkiFmfPM3/f6T2K2NuFnuKJk9dVIU9zcbrGCQBjFO/YiHIYcOeqfNGs=	t	2026-12-26 19:33:47.550853+00	t
thread		1f201634-526e-6748-8002-4977dc8b1d04	write/cad1ee3a-f696-5408-a340-ce6acd4c849f/1	ann	enc:v2:c1237b599c9e6b567350be30:qVVGXOUghTF1Qi71:Cwh23WCd37EXbO9hwsqNmg==:CTp3cj7M7vZQNQcKnzvX196V3TNsN+kUuTi9OiKiFM4LE87ZLNqHnhS6Nijq6fY1ft/4SYsGrQoggkYPAwZMyXT8rEpif6+XR51P+rbnO3Pg6wJSH4XIzoO2w0UXLGtD+Lrm2xCRk9VRMUhztJunOUMgSWLXbfPuETtRD6G13xeI7vnqaRCv6Zm/WRd6X3BT8KTbFEK8uVBEQ1s=	f	2026-12-26 19:33:47.550889+00	t
thread		1f201634-5271-686f-8003-cea5ff4871b7	write/90e3087f-fb32-3554-6651-52ba6ef81a03/-3	ann	enc:v2:c1237b599c9e6b567350be30:08V6ZyAiET7kPudR:A6mKdd0j5IA93jmNI/isxQ==:3M4OBjyVRA6QFhccFquQNUYZCPY/viVXJ7y5tM5d/HjKOHoK2ea9dcuA+t9ucV4TT/B5ihOdmq6bZrxFRp4Z4EtiIN5siMqulOyQDaOq+0vhfhx1l09ApeqgDFJxatWmwDnlGSqIv0efx4Yn5viX+t4i5I9XX+J171Lnt9fAR1ZK2BdYTej5c2nt+4qEag/FkfNfhb7DzQtqu3c5AspzUtycjSwxMKhOGIViYo7twFYWd9o6+1AJnnCNFnSlkn+s/XoQBFvbtuDD+dMGPxzfBNIGASdgUV0YDea6u9L1b0+Yqefc33Pk5z4xXBKIMhd04VBjicQ6OS5IESnk20o4GzrZHsMxc21BPTqvQH9de98RqjucLCT069AF+Y12qIBKAQ==	f	2026-12-26 19:33:47.551908+00	t
thread		1f201634-5271-686f-8003-cea5ff4871b7		ann	enc:v2:c1237b599c9e6b567350be30:EQhZJbitxn/13JCo:dBWrTC6x6ImUUIcr4C2IuA==:g7ll1XX8gCZEPVppt44BVCtphWtEUPd6qdHyyxfyagX89d5WCfT1ZaPc9D7+iMSfVBBsKb0ylCcSu5KdUhOwlakqwU6GNFo3/ivIs5deuhkJoS5cI6dbqTwEqLiAiIX8mHICc7t9ezF+1m1iWWRBfYmI426AxSkm2WjpGbRap6RwwlJYIbcfwCjewtEyS64o71g7jnPdiMaJ6KW0AMQ2A7MBdYmXIf+zzBF+Wm8XqDOcXmI7Lr66ZtU95VBmQ6uSKCLe4OGJ4krVwTd/+O6Z6XMAzc0s71GxIM8vVuJTozZXrPa+UjwjC0OL5ugvASfMk1gzekrIWuivd12SXLX4ngyEVF7Sj2Fg9M8WvbNV5D6golBvYCfWFbxjL9rUECwL9wrCQnsSJWQG6OU8HmNDPV/mrVHFsbVX0SEnGB1MPaOqd2DLpnI3qX3uaZEi8IHlG/UNu32ZKfpnLmy30LpGKjp/Hjo4x0O/xpgGNy6vH5tPzRumvvpOHuchoEp7xMMVI37BbYA8hadv8u/JrrEBdfosaFmXv8mGhh2OpMCu5rY/YARbC6vx4HpOL2epZ6l5fEoA7ost8u3DdwpWiMvNpokEHdfA3HzKEVQ42cCPQCcJxGxtRPAKlgJe5sPqKfnT8f3P1goiqWdCFFKwlBG6Yc/x2FhdIlG3Dix9yGlDKFq78Y0FKIpDXAXBZKSpMVupGAjKZye6Wt2BACaeQ27QtXWrAEWl+WPpN5EMPihY+uGNAXZn01RbJpM2vc07c08F2qFIiZokTg28H+Lrzm66/vSu8kyeBFRLzuvmWFzFaP79KqPplCHbnR5vvcc83v4CRDxTI4ywpjgnBC4YbSVvfliLi+ntCv9TRObyefjsRj852lHV1ouauPa1wben4GY73wo5OoHCoMlGmrKT+ACaq8EbS0FZuDbrR6HlvjFhB5jADZ8nUDmq6itoTYPkcIZK/GLhui9kmuEo0+s/dEkRJ3MFgmZIWu2fBCTGA94DXTsI0uA5CbtdEW1tD9CzRuRnAQ==	f	2026-12-26 19:33:47.55379+00	t
\.
COPY public.cm_facts_b (id, user_id, fact, created_at, encrypted, embedding, sealed_embedding) FROM stdin;
1	u	enc:v1:k1:UBBeSothEm4mktPg:fHS4IfVcD7pP/wDw4EN2EQ==:DojhgpKeGMni	2026-12-26 19:33:47.426994+00	t	{1,0.5}	\N
\.
COPY public."cm_facts_half-way" (id, user_id, fact, created_at, encrypted, embedding, sealed_embedding) FROM stdin;
\.
COPY public.cm_facts_vault (id, user_id, fact, created_at, encrypted, embedding, sealed_embedding) FROM stdin;
1	ann	enc:v2:c1237b599c9e6b567350be30:AZF1YOGKPdztloYv:kTXybbz5P3OCphqvtNjaQw==:6Hs6/MGpflWKPDvnug==	2026-12-26 19:33:47.494674+00	t	\N	enc:v2:c1237b599c9e6b567350be30:Gzva1zgKQ+hDoGd8:RNSE/Sd/3le0wAblZ+q9KA==:KtXN23tVGW2FSQkM
\.
COPY public.cm_keys_b (id, user_id, key, encrypted) FROM stdin;
\.
COPY public."cm_keys_half-way" (id, user_id, key, encrypted) FROM stdin;
\.
COPY public.cm_keys_vault (id, user_id, key, encrypted) FROM stdin;
c1237b599c9e6b567350be30	ann	enc:v1:k2:NPFrlzyuFnfLd7Mv:W8rHR7dkD3Ac1XnxnRTcIw==:Ynb6A0MVSdygsWWLmeMKoDRM2uoVXrCVXiGqqfdUOaGe/nb7HMjWOx2jYNAdpaj/DZUa3u0EGHhjJp3iTHDkrA==	t
\.
COPY public.cm_locks_b (chat_id, locked_in, retracted_in, former_users) FROM stdin;
empty	972	\N	{}
c	989	983	{}
group	1005	\N	{guest}
\.
COPY public."cm_locks_half-way" (chat_id, locked_in, retracted_in, former_users) FROM stdin;
\.
COPY public.cm_locks_vault (chat_id, locked_in, retracted_in, former_users) FROM stdin;
anns	1041	\N	{}
thread	1142	\N	{}
\.
COPY public.cm_summaries_b (chat_id, kind, user_id, summary, through_id, through_at, updated_at, encrypted, former_users) FROM stdin;
c	title	u	enc:v1:k2:/qe0ltBUVMui62OH:xndiL6pANcMnRNJ8fI2Lcg==:/w0Oi0lKjg==	0	1970-01-01 00:00:00+00	2026-12-26 19:33:47.439508+00	t	\N
empty	title	u	enc:v1:k2:JfLet2cL+nbys4Eh:O2yBZeRKfG9J05iMDA3s+g==:dkEKbMKSdgaQL2rUrQ8=	0	1970-01-01 00:00:00+00	2026-12-26 19:33:47.443472+00	t	\N
c	thread	u	enc:v1:k2:cVgTSwaGw0PjERDF:TMCSNGQAYUGwq8T3axXCNQ==:4We4YXbv4jswVLutOtd5sg==	3	2026-12-26 19:33:47.4181+00	2026-12-26 19:33:47.448608+00	t	\N
group	thread	guest	enc:v1:k2:CUvtAGEheGqQqTMb:z7mkVmRt6UuxqCDSEzeGNg==:NKHNtXXAj0WQTw==	13	2026-12-26 19:33:47.450666+00	2026-12-26 19:33:47.452389+00	t	\N
\.
COPY public."cm_summaries_half-way" (chat_id, kind, user_id, summary, through_id, through_at, updated_at, encrypted, former_users) FROM stdin;
\.
COPY public.cm_summaries_vault (chat_id, kind, user_id, summary, through_id, through_at, updated_at, encrypted, former_users) FROM stdin;
anns	title	ann	enc:v2:c1237b599c9e6b567350be30:QuH//FMBi0XqeIzs:R1Z9WQUcjYPYwLc6XuiHtg==:NBZsA7cA	0	1970-01-01 00:00:00+00	2026-12-26 19:33:47.492469+00	t	\N
\.
COPY public.cm_tombstones_b (id, roots) FROM stdin;
\.
COPY public."cm_tombstones_half-way" (id, roots) FROM stdin;
\.
COPY public.cm_tombstones_vault (id, roots) FROM stdin;
5de921ff9268862ee593ec5f	{k0,k1,k2}
\.
COPY public.conversation_b (id, chat_id, user_id, message, role, created_at, data, encrypted, idempotency_key, batch_position) FROM stdin;
1	c	u	enc:v1:k1:RUnqGRr8gZ5hf8GK:MAJ2RISUu02PAOESVPy1ZQ==:hPZxrsQV04Cp	system	2026-12-26 19:33:47.4181+00	\N	t	\N	\N
2	c	u	enc:v1:k1:/hdhxwj5AYuAF0iR:SrurERCPt0z3ICybVaNHIg==:Sx1+0yoAIVr/QGfSXREZ	user	2026-12-26 19:33:47.4181+00	\N	t	\N	\N
4	c	u	enc:v1:k2:byt2knF4xWz/crsH:uuVd65jFNaQlQLODjdWhuQ==:o5ieS6vXqWzcZg==	user	2026-12-26 19:33:47.434868+00	enc:v1:k2:I21hgvFNlY2zfX9Y:49l+ZIGjk5z7NALTfhWFiw==:0zOCwNFz1lSRGoke99nNuem0XtKQNCHXowp34gpOUrx2afWvIPWLZzqQ9j0HTthbMw==	t	\N	\N
5	c	u	enc:v1:k2:gYvK3I8vzUd0iMjA:Y+ADO5P3dAACMQ7gk8tRcg==:	assistant	2026-12-26 19:33:47.434868+00	enc:v1:k2:aaZQAgDDAh6WSKSV:8K69et+TYKF/DWgiQbFR2w==:/jTcL0k3RZCd42nXhTmrejj1kxkG+3J1ZBuKTRZGQhv488Apm6WRNqe10aDUAkNKn75ooc3VNpDa2bK0C3hjoZ2l2q6KhKRjiQh+5xBLSH2L5DFWLA3/NBsHyieSc3PmSSOWaQURa6Q/aHU6qRZ7XJlo0arktuvLLWFn	t	\N	\N
6	c	u	enc:v1:k2:gBIu1RMEt8Cq5Y2N:VPf91hh0PThyf3JHiUwi6g==:UMIOC+P+KDE=	tool	2026-12-26 19:33:47.434868+00	enc:v1:k2:xMe2NtJrlFahSxwo:fhvl797iZmn1Z2ExOoZHFA==:1W9WnbhCaBwkarEP34f5RLoQLzPWj6XCbNnH3dphiPPtOiZqQzkpPji7p1avmz4=	t	\N	\N
7	dialects	u	enc:v1:k2:cdCwITdmrt+CpFlF:ulh8GfWvV9z2PakMhTSkTQ==:jgy61aEbPvfguMY=	user	2026-12-26 19:33:47.436593+00	enc:v1:k2:kEKTf5uGQXr4mDs7:KH6pTGEI0ubydggYs55Nag==:m3JrEnIzDpDqBt6xv0vGKewoxYY8my99cm5wiKbf4rnuv30GHdeE9AQGrTwvXHdU	t	\N	\N
8	dialects	u	enc:v1:k2:OtuDAOMBCcna3Lf6:P1CKDYHY55GQrmZrYxqXDQ==:	assistant	2026-12-26 19:33:47.436593+00	enc:v1:k2:5+Onkwj4debcUJwd:1SUUb/kZsItDRGm1z8qfOQ==:tejqZqhMpK9Ape+SH4vWI5Vkfhxp2E0/jVKHhshHF+5UT4mCBZ84hksAG0HRKs8gafMby44xO8xghb1nR++DneedaauET85haijBQbZCmZ8C4c4eeB5EAmsNDFobKjgEfC9W0/pJrzgZXgS4zk+8N1px/kqTSTbkpNKJGJGmWA==	t	\N	\N
9	dialects	u	enc:v1:k2:AN4OkZglmsa//vBX:Ht3LFKCabFZGETM+wrFbwQ==:bq87	user	2026-12-26 19:33:47.436593+00	enc:v1:k2:dYiIB0EsnYxB5GsH:qmoP0pxv6zELWc6fxrOTXA==:xT3tNJ8VGJDC6Zlw4zm1IRFvJnhO56wF0kjqg8Wlim+uWRvw6jOmx0NQzzfPf1tv4o4Bmhp+v7ZQg8CAdLJzLif6PUwiiCg=	t	\N	\N
10	dialects	u	enc:v1:k2:yleOlv42tgWiZaF/:vPYcR4nYaXXzBo+wrt9RzQ==:	assistant	2026-12-26 19:33:47.436593+00	enc:v1:k2:Aurv58AxnJohmmgP:Cf8BPkc7nFbG340ShvYzqg==:/+VBsrNUUvNNKZypMZeFyJN3w0vF51eoKCA3eUE2yinQ6YiisrPjG3OKVkHIxL3JkyfTfw5X2sdK	t	\N	\N
11	dialects	u	enc:v1:k2:VDsw3TXVyDS7ZRdV:0m3U1zVwCWu/0x9B/pGRBA==:d8zhcXrWGz8=	assistant	2026-12-26 19:33:47.436593+00	enc:v1:k2:7zuYSygcEmaHbB7r:7/jxFnSCjliwUTpGXS+qiw==:rj9RhkibZnRQjx3h4TlX8CQUkq9d4zRTbnFFFKBxQx22e09e5KXH/hCKPfys3J+CJyqjUdn1euyKMVOKzTOrFeMs9zS0Ba8=	t	\N	\N
3	c	u	enc:v1:k2:MrupYTcNDSPRcWXg:SdcSIxR4v+/d4SPf5sb5Pg==:q71c9Yxf/GMhE8Y=	assistant	2026-12-26 19:33:47.4181+00	enc:v1:k2:0eFxgzptonAZOugb:2p0MjlAYyYzDBFamPmGWug==:+y9ASE+sCVtvrtOCPBBsIBP+NEtCiVq16bLcQrK86cjoQZNNBYaySA/TR/s=	t	\N	\N
13	group	u	enc:v1:k2:X15iAayqoFBc0Bor:eRDNyTA8rW/vCDrjoLdVbA==:d1b8xg==	user	2026-12-26 19:33:47.450666+00	\N	t	\N	\N
14	u__Memory	u	enc:v1:k2:b+fdyNgD/3gH85Jm:hgu8YHy16MD5LJSR02xxfw==:c5rEfCPx3JHUNLO+bAE=	user	2026-12-26 19:33:47.464969+00	enc:v1:k2:tHrQqfFUE0szjIhS:JkjQDSevPPvFWsueAzBn9w==:sQcMQKI5mxRmej0E7BOpFvesL7pzLvl3rT0YMDf6Y3CLcOhryLRGVF6teDwGw1SgC1bt8HoKrlM1bmpa3+DEqSSpgzWf	t	\N	\N
15	u__Memory	u	enc:v1:k2:g6zZabffvs4OiLbv:h6o9IkrUGNDV0HJ1CkizTg==:S0oYalG2EL4=	assistant	2026-12-26 19:33:47.465605+00	enc:v1:k2:RfzXCTqWiVhcuJ/g:s0BxRoQlek/GXaG3wmj01w==:6AcmgxmdHC8Du6mMbLfhXGtVQOupHnZXr1JRqhfMWwAH6WkgYMhAAvDzvr3rJScPrx8wBJ9U9ygg+hY=	t	\N	\N
16	imported	imported	enc:v1:k2:pBSGcZU5SSH09rSw:ZI0uAKIDOlCTfpaeB+iBHg==:Z3Pt/Lxii6ROMaRJ0EC9DCk=	user	2026-12-26 19:33:47.480251+00	\N	t	import:9b248483b588c2055b158f18698e6cb4	6010475
\.
COPY public."conversation_half-way" (id, chat_id, user_id, message, role, created_at, data, encrypted, idempotency_key, batch_position) FROM stdin;
1	c	u	plain	user	2026-12-26 19:33:47.481994+00	\N	f	\N	\N
2	c	u	enc:v1:k2:firnMKmIFOmQxu3o:4+t1DQPd2xVD1zDyypZ/Og==:1Q6yERxC	user	2026-12-26 19:33:47.484592+00	\N	t	\N	\N
\.
COPY public.conversation_vault (id, chat_id, user_id, message, role, created_at, data, encrypted, idempotency_key, batch_position) FROM stdin;
1	anns	ann	enc:v2:c1237b599c9e6b567350be30:8CpihkrqSJVzMBHx:Orl5oMJp6tNpWXh3PwNlow==:cMkWODDyBCPajY9yR6BBpRGgnA==	user	2026-12-26 19:33:47.428256+00	\N	t	\N	\N
2	anns	ann	enc:v2:c1237b599c9e6b567350be30:9zkUSXRuTvZ4oWqH:9pt8ifDzo1G5voiY+q8LwQ==:B1WM5SNdA/r3/ooNjDJvxBVU	user	2026-12-26 19:33:47.48962+00	\N	t	\N	\N
4	thread	ann	enc:v2:c1237b599c9e6b567350be30:c19PPM/tA54jqRLd:AtbDhNhQfelj54GVTw6+Vg==:5EnPFmACcg==	user	2026-12-26 19:33:47.532299+00	enc:v2:c1237b599c9e6b567350be30:q8j8M0zZRaU52ZXY:ukNCUvmnTbusBKKgkAIJDA==:OR+EmohVtf6JFqa0RCaiGy5bLCgzQfvLPHDZmiNTKFDFzMgKRcu/un8XIS+eoUGrPegPYBs36wnZ7ufTFB/i8Z54A2B0E7xOx7KArTMW3Pqk3SwzcXu2cE+m	t	checkpoint:63c7e209-7321-4bc9-98ac-c2dab3309601	0
5	thread	ann	enc:v2:c1237b599c9e6b567350be30:5esWXbw17/d6SkIH:QsCF8x6UAiAieFY6GeMISQ==:+3LoFcbUMg==	assistant	2026-12-26 19:33:47.543907+00	enc:v2:c1237b599c9e6b567350be30:tVje53t99meZzPhf:GMK1GAW90ipltd3wqWEmfA==:Hgp343kkhAotOJk26Cc3YzlOGMUXpwhxMZgVLqzUZTGZfsOXO4kd0+hQl/SvHrcBanUoU3rAQazuF3dfYzpQpPcbbkUHPVojG7odD8XhA/PZfMtW/CP8	t	checkpoint:36088d53-792e-4d54-a74b-141fa18d564e	0
6	thread	ann	enc:v2:c1237b599c9e6b567350be30:Q+RMbCD9YWSiCpIN:8w0xy+8N9DrgwHdOhAKG9Q==:EQlG	user	2026-12-26 19:33:47.553409+00	enc:v2:c1237b599c9e6b567350be30:fk2viM0bfiODKEv7:91cq+Hav3VmA4B+dWNNF4w==:jL+Qw9a+e1LUDk4T0nn4xKh1MrCJuqk+MvMumuDnW5pUaTmXArC7BxJZZC+wnNxN9Yj3NLBbcuQ9Jz82icVH5NwrR9PvkW1bWS5LesZ3eF/m6GF3gV90zv9c	t	checkpoint:a7dc4df7-8a75-440c-a290-8fb1e4d8e089	0
\.
COPY public.notes (body, external) FROM stdin;
enc:v1:k2:a8MdsYsVAfxrzyFk:lUa1piKoG7fXBBDrQUwQGw==:h1WAaxvb	v1:k1:TJzsLnoViC4syX+o:zfEetdhytzCtMrFx7qEfFg==:mmCF5IKgCX0=
\.
COPY public.old (id, chat, role, content) FROM stdin;
1	imported	user	From an old table
\.
SELECT pg_catalog.setval('public.cm_f_id_b', 1, true);
SELECT pg_catalog.setval('public."cm_f_id_half-way"', 1, false);
SELECT pg_catalog.setval('public.cm_f_id_vault', 2, true);
SELECT pg_catalog.setval('public.cm_m_id_b', 16, true);
SELECT pg_catalog.setval('public."cm_m_id_half-way"', 2, true);
SELECT pg_catalog.setval('public.cm_m_id_vault', 6, true);
ALTER TABLE ONLY public.cm_chats_b
    ADD CONSTRAINT cm_c_pkey_b PRIMARY KEY (chat_id);
ALTER TABLE ONLY public."cm_chats_half-way"
    ADD CONSTRAINT "cm_c_pkey_half-way" PRIMARY KEY (chat_id);
ALTER TABLE ONLY public.cm_chats_vault
    ADD CONSTRAINT cm_c_pkey_vault PRIMARY KEY (chat_id);
ALTER TABLE ONLY public.cm_facts_b
    ADD CONSTRAINT cm_f_pkey_b PRIMARY KEY (user_id, id);
ALTER TABLE ONLY public."cm_facts_half-way"
    ADD CONSTRAINT "cm_f_pkey_half-way" PRIMARY KEY (user_id, id);
ALTER TABLE ONLY public.cm_facts_vault
    ADD CONSTRAINT cm_f_pkey_vault PRIMARY KEY (user_id, id);
ALTER TABLE ONLY public.cm_keys_b
    ADD CONSTRAINT cm_k_pkey_b PRIMARY KEY (id);
ALTER TABLE ONLY public."cm_keys_half-way"
    ADD CONSTRAINT "cm_k_pkey_half-way" PRIMARY KEY (id);
ALTER TABLE ONLY public.cm_keys_vault
    ADD CONSTRAINT cm_k_pkey_vault PRIMARY KEY (id);
ALTER TABLE ONLY public.cm_locks_b
    ADD CONSTRAINT cm_l_pkey_b PRIMARY KEY (chat_id);
ALTER TABLE ONLY public."cm_locks_half-way"
    ADD CONSTRAINT "cm_l_pkey_half-way" PRIMARY KEY (chat_id);
ALTER TABLE ONLY public.cm_locks_vault
    ADD CONSTRAINT cm_l_pkey_vault PRIMARY KEY (chat_id);
ALTER TABLE ONLY public.conversation_b
    ADD CONSTRAINT cm_m_pkey_b PRIMARY KEY (id, chat_id);
ALTER TABLE ONLY public."conversation_half-way"
    ADD CONSTRAINT "cm_m_pkey_half-way" PRIMARY KEY (id, chat_id);
ALTER TABLE ONLY public.conversation_vault
    ADD CONSTRAINT cm_m_pkey_vault PRIMARY KEY (id, chat_id);
ALTER TABLE ONLY public.cm_checkpoints_b
    ADD CONSTRAINT cm_p_pkey_b PRIMARY KEY (chat_id, namespace, checkpoint_id, entry);
ALTER TABLE ONLY public."cm_checkpoints_half-way"
    ADD CONSTRAINT "cm_p_pkey_half-way" PRIMARY KEY (chat_id, namespace, checkpoint_id, entry);
ALTER TABLE ONLY public.cm_checkpoints_vault
    ADD CONSTRAINT cm_p_pkey_vault PRIMARY KEY (chat_id, namespace, checkpoint_id, entry);
ALTER TABLE ONLY public.cm_summaries_b
    ADD CONSTRAINT cm_s_pkey_b PRIMARY KEY (chat_id, kind);
ALTER TABLE ONLY public."cm_summaries_half-way"
    ADD CONSTRAINT "cm_s_pkey_half-way" PRIMARY KEY (chat_id, kind);
ALTER TABLE ONLY public.cm_summaries_vault
    ADD CONSTRAINT cm_s_pkey_vault PRIMARY KEY (chat_id, kind);
ALTER TABLE ONLY public.cm_tombstones_b
    ADD CONSTRAINT cm_t_pkey_b PRIMARY KEY (id);
ALTER TABLE ONLY public."cm_tombstones_half-way"
    ADD CONSTRAINT "cm_t_pkey_half-way" PRIMARY KEY (id);
ALTER TABLE ONLY public.cm_tombstones_vault
    ADD CONSTRAINT cm_t_pkey_vault PRIMARY KEY (id);
ALTER TABLE public.cm_chats_b
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
ALTER TABLE public.cm_chats_vault
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
ALTER TABLE public.cm_checkpoints_b
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
ALTER TABLE public.cm_checkpoints_vault
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
ALTER TABLE public.cm_facts_b
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
ALTER TABLE public.cm_facts_vault
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
ALTER TABLE public.cm_keys_b
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
ALTER TABLE public.cm_keys_vault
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
ALTER TABLE public.cm_summaries_vault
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
ALTER TABLE public.conversation_vault
    ADD CONSTRAINT encryption_required CHECK (
CASE
    WHEN encrypted THEN true
    ELSE chat_memory.refuse_plaintext()
END) NOT VALID;
CREATE INDEX cm_c_plain_b ON public.cm_chats_b USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX "cm_c_plain_half-way" ON public."cm_chats_half-way" USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_c_plain_vault ON public.cm_chats_vault USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_c_user_b ON public.cm_chats_b USING btree (user_id);
CREATE INDEX "cm_c_user_half-way" ON public."cm_chats_half-way" USING btree (user_id);
CREATE INDEX cm_c_user_vault ON public.cm_chats_vault USING btree (user_id);
CREATE INDEX cm_f_plain_b ON public.cm_facts_b USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX "cm_f_plain_half-way" ON public."cm_facts_half-way" USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_f_plain_vault ON public.cm_facts_vault USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_k_plain_b ON public.cm_keys_b USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX "cm_k_plain_half-way" ON public."cm_keys_half-way" USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_k_plain_vault ON public.cm_keys_vault USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_k_user_b ON public.cm_keys_b USING btree (user_id, id);
CREATE INDEX "cm_k_user_half-way" ON public."cm_keys_half-way" USING btree (user_id, id);
CREATE INDEX cm_k_user_vault ON public.cm_keys_vault USING btree (user_id, id);
CREATE INDEX cm_l_former_b ON public.cm_locks_b USING gin (former_users);
CREATE INDEX "cm_l_former_half-way" ON public."cm_locks_half-way" USING gin (former_users);
CREATE INDEX cm_l_former_vault ON public.cm_locks_vault USING gin (former_users);
CREATE INDEX cm_m_chat_b ON public.conversation_b USING btree (chat_id, created_at, id);
CREATE INDEX "cm_m_chat_half-way" ON public."conversation_half-way" USING btree (chat_id, created_at, id);
CREATE INDEX cm_m_chat_vault ON public.conversation_vault USING btree (chat_id, created_at, id);
CREATE INDEX cm_m_list_b ON public.conversation_b USING btree (user_id, chat_id, created_at) WHERE (length(chat_id) >= 0);
CREATE INDEX "cm_m_list_half-way" ON public."conversation_half-way" USING btree (user_id, chat_id, created_at) WHERE (length(chat_id) >= 0);
CREATE INDEX cm_m_list_vault ON public.conversation_vault USING btree (user_id, chat_id, created_at) WHERE (length(chat_id) >= 0);
CREATE UNIQUE INDEX cm_m_once_b ON public.conversation_b USING btree (idempotency_key, chat_id, batch_position) WHERE (idempotency_key IS NOT NULL);
CREATE UNIQUE INDEX "cm_m_once_half-way" ON public."conversation_half-way" USING btree (idempotency_key, chat_id, batch_position) WHERE (idempotency_key IS NOT NULL);
CREATE UNIQUE INDEX cm_m_once_vault ON public.conversation_vault USING btree (idempotency_key, chat_id, batch_position) WHERE (idempotency_key IS NOT NULL);
CREATE INDEX cm_m_plain_b ON public.conversation_b USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX "cm_m_plain_half-way" ON public."conversation_half-way" USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_m_plain_vault ON public.conversation_vault USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_m_time_b ON public.conversation_b USING btree (created_at, id) WHERE (length(role) >= 0);
CREATE INDEX "cm_m_time_half-way" ON public."conversation_half-way" USING btree (created_at, id) WHERE (length(role) >= 0);
CREATE INDEX cm_m_time_vault ON public.conversation_vault USING btree (created_at, id) WHERE (length(role) >= 0);
CREATE INDEX cm_m_user_b ON public.conversation_b USING btree (user_id, created_at, id);
CREATE INDEX "cm_m_user_half-way" ON public."conversation_half-way" USING btree (user_id, created_at, id);
CREATE INDEX cm_m_user_vault ON public.conversation_vault USING btree (user_id, created_at, id);
CREATE INDEX cm_p_head_b ON public.cm_checkpoints_b USING btree (chat_id, checkpoint_id COLLATE "C") WHERE (entry = ''::text);
CREATE INDEX "cm_p_head_half-way" ON public."cm_checkpoints_half-way" USING btree (chat_id, checkpoint_id COLLATE "C") WHERE (entry = ''::text);
CREATE INDEX cm_p_head_vault ON public.cm_checkpoints_vault USING btree (chat_id, checkpoint_id COLLATE "C") WHERE (entry = ''::text);
CREATE INDEX cm_p_plain_b ON public.cm_checkpoints_b USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX "cm_p_plain_half-way" ON public."cm_checkpoints_half-way" USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_p_plain_vault ON public.cm_checkpoints_vault USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_p_user_b ON public.cm_checkpoints_b USING btree (user_id);
CREATE INDEX "cm_p_user_half-way" ON public."cm_checkpoints_half-way" USING btree (user_id);
CREATE INDEX cm_p_user_vault ON public.cm_checkpoints_vault USING btree (user_id);
CREATE INDEX cm_s_former_b ON public.cm_summaries_b USING gin (former_users);
CREATE INDEX "cm_s_former_half-way" ON public."cm_summaries_half-way" USING gin (former_users);
CREATE INDEX cm_s_former_vault ON public.cm_summaries_vault USING gin (former_users);
CREATE INDEX cm_s_plain_b ON public.cm_summaries_b USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX "cm_s_plain_half-way" ON public."cm_summaries_half-way" USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_s_plain_vault ON public.cm_summaries_vault USING btree (encrypted) WHERE (NOT encrypted);
CREATE INDEX cm_s_user_b ON public.cm_summaries_b USING btree (user_id);
CREATE INDEX "cm_s_user_half-way" ON public."cm_summaries_half-way" USING btree (user_id);
CREATE INDEX cm_s_user_vault ON public.cm_summaries_vault USING btree (user_id);
CREATE TRIGGER chat_memory INSTEAD OF INSERT OR DELETE OR UPDATE ON public.history FOR EACH ROW EXECUTE FUNCTION chat_memory.write_through_view('b');
CREATE TRIGGER chat_memory INSTEAD OF INSERT OR DELETE OR UPDATE ON public.n8n FOR EACH ROW EXECUTE FUNCTION chat_memory.write_through_view('b', '^(.+?)__');
REVOKE ALL ON FUNCTION chat_memory.may_admin_b() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory."may_admin_half$way"() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory.may_admin_vault() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory.may_read_b() FROM PUBLIC;
GRANT ALL ON FUNCTION chat_memory.may_read_b() TO pg_monitor;
REVOKE ALL ON FUNCTION chat_memory."may_read_half$way"() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory.may_read_vault() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory.may_write_b() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory."may_write_half$way"() FROM PUBLIC;
REVOKE ALL ON FUNCTION chat_memory.may_write_vault() FROM PUBLIC;
GRANT SELECT ON TABLE public.cm_facts_b TO pg_monitor;
GRANT SELECT ON TABLE public.conversation_b TO pg_monitor;
GRANT SELECT ON TABLE public.cm_summaries_b TO pg_monitor;
GRANT SELECT,INSERT,DELETE ON TABLE public.history TO PUBLIC;
GRANT SELECT,INSERT,DELETE ON TABLE public.n8n TO PUBLIC;
