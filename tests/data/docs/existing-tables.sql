CREATE TABLE n8n_chat_histories (id serial PRIMARY KEY, session_id varchar(255), message jsonb);
INSERT INTO n8n_chat_histories VALUES (1, '42', '{"type": "human", "content": "Hello"}');
CREATE TABLE chat_history (id serial PRIMARY KEY, session_id uuid, message jsonb);
CREATE TABLE agent_messages (id serial PRIMARY KEY, session_id text, message_data text);
CREATE TABLE llama_index_memory (id serial, key text, "timestamp" bigint, role text, status text, data json);
CREATE TABLE spring_ai_chat_memory (conversation_id text, content text, type text, sequence_id bigint);
CREATE TABLE "Message_v2" (id uuid PRIMARY KEY, "chatId" uuid, role text, parts json, "createdAt" timestamp);
CREATE TABLE mastra_messages (id text PRIMARY KEY, thread_id text, role text, content text, "createdAt" timestamp);
CREATE TABLE chat_message (id uuid PRIMARY KEY, "chatId" varchar, role varchar, content text, "createdDate" timestamp);
CREATE TABLE "Step" (id text PRIMARY KEY, "threadId" text, type text, output text, "startTime" timestamp);
CREATE TABLE messages (id uuid PRIMARY KEY, thread_id uuid, role text, content json, created_at timestamptz);
CREATE SCHEMA app CREATE TABLE chat (id serial PRIMARY KEY, ticket int, sender text, body text);
INSERT INTO app.chat VALUES (1, 7, 'customer', 'Hello'), (2, 7, 'note', 'Urgent'), (3, 7, 'bot', 'Hi');
CREATE SCHEMA dify CREATE TABLE messages (conversation_id uuid, query text, answer text, created_at timestamp);
INSERT INTO dify.messages VALUES ('11111111-2222-4333-8444-555555555555', 'Hello', 'Hi', now());
CREATE TABLE conversation_shop (
    id serial PRIMARY KEY, chat_id varchar(255), user_id varchar(255), message text, role varchar(50),
    created_at timestamp);
